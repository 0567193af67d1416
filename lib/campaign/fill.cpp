#include "campaign/fill.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

Fill fill_with_defaults(Fill::Kind kind, const Location& where)
{
    Fill fill{.kind = kind, .operands = {.location = where}, .location = where};
    if (kind != Fill::Kind::identity)
        fill.operands.items = {Expression(Value(0), where),
                               Expression(kind == Fill::Kind::integers ? 10 : 1, where)};
    return fill;
}

Fill fill_from_file(const Term& node, Context& context)
{
    return {.kind = Fill::Kind::file, .path = data_path(node, context), .location = node.location()};
}

void refuse_bare_file(const Term& node)
{
    for (const char* extension : {".npy", ".bin", ".raw", ".dat"})
        if (node.text.ends_with(extension))
            node.fail(fmt::format("a file is written as {{file: {}}}", node.text));
}

/// A word, a constant, or an expression of elements.
Fill fill_from_scalar(const Term& node, Context& context, const ElementScope& elements)
{
    using Kind = Fill::Kind;
    const std::string& word = node.text;
    refuse_bare_file(node);
    if (is_identifier(word) && context.scope.find(word) == nullptr && word != "i" && word != "nan" &&
        word != "inf") {
        if (word == "zeros" || word == "ones")
            return {
                .operands = {{Expression(Value(word == "ones" ? 1 : 0), node.location())}, node.location()},
                .location = node.location()};
        const auto kind = static_cast<Kind>(node.choice("fill", fill_words()));
        if (kind == Kind::constant || kind >= Kind::expression)
            node.fail(fmt::format("this fill needs a value: {{{}: ...}}", word));
        return fill_with_defaults(kind, node.location());
    }
    for (const std::string& name : parse_formula(node).names())
        if (context.scope.find(name) == nullptr && elements.scope.find(name) != nullptr)
            return fill_from_expression(node, context, elements, "a fill");
    return {.operands = context.expressions(node, "a constant fill"), .location = node.location()};
}

ExpressionList read_fill_pair(const Term& operands, Fill::Kind kind, Context& context)
{
    const std::size_t first = context.mark();
    ExpressionList pair = context.expressions(operands, "a fill");
    // One expression may give both ends, and one that reads the device has no value yet.
    if (kind == Fill::Kind::integers && !operands.is_list && pair.items[0].is_constant() &&
        !context.read_device_since(first) && pair.items[0].evaluate().is_number())
        pair.items.insert(pair.items.begin(), Expression(Value(0), pair.location));
    return pair;
}

}  // namespace

void ElementScope::add_buffer(const std::string& name, const Fields& fields)
{
    declare_buffer(scope, name, fields);
    buffers.set(name, fields);
}

Fill fill_from_expression(const Term& node, Context& context, const ElementScope& elements,
                          std::string_view what)
{
    return {.kind = Fill::Kind::expression,
            .operands = {{context.expression(node, what, &elements.scope)}},
            .location = node.location(),
            .structs = elements.buffers};
}

Fill read_fill(const spec::Fill& given, Context& context, const ElementScope& elements)
{
    using Kind = Fill::Kind;
    if (!given.kind)
        return fill_from_scalar(given.operands, context, elements);
    const auto kind = static_cast<Kind>(given.kind->choice("fill", fill_words()));
    if (kind == Kind::file)
        return fill_from_file(given.operands, context);
    if (kind == Kind::expression)
        return fill_from_expression(given.operands, context, elements, "a fill");
    if (kind == Kind::identity)
        return fill_with_defaults(kind, given.kind->location());
    return {.kind = kind,
            .operands = kind == Kind::constant ? context.expressions(given.operands, "a fill")
                                               : read_fill_pair(given.operands, kind, context),
            .location = given.kind->location()};
}

Fill read_expected(const spec::Fill& given, Context& context, const ElementScope& elements)
{
    if (!given.kind)
        refuse_bare_file(given.operands);
    else if (given.kind->text == "file")
        return fill_from_file(given.operands, context);
    const std::string_view what = "an expected value";
    Fill fill = given.operands.is_list
                    ? Fill{.operands = context.expressions(given.operands, what), .location = given.location}
                    : fill_from_expression(given.operands, context, elements, what);
    context.require_fixed(fill.operands, what);
    return fill;
}

Fill default_fill(Scalar scalar)
{
    return fill_with_defaults(is_float(scalar) ? Fill::Kind::uniform : Fill::Kind::integers, {});
}

}  // namespace hone::detail
