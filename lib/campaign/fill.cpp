#include "campaign/fill.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/os/system.hpp"
#include "base/text.hpp"
#include "campaign/by_value.hpp"
#include "campaign/source/source.hpp"

namespace hone::detail {
namespace {

const std::vector<std::string>& fill_words()
{
    static const std::vector<std::string> words{"constant", "uniform",  "normal",     "integers",
                                                "linear",   "identity", "expression", "file"};
    return words;
}

const std::string& word_of(Fill::Kind kind)
{
    return fill_words()[static_cast<std::size_t>(kind)];
}

Fill fill_with_defaults(Fill::Kind kind, const Location& where)
{
    Fill fill{.kind = kind, .operands = {.location = where}, .location = where};
    if (kind != Fill::Kind::identity)
        fill.operands.items = {Expression(Value(0), where),
                               Expression(kind == Fill::Kind::integers ? 10 : 1, where)};
    return fill;
}

Fill fill_from_file(const Term& node, const Context& context)
{
    Fill fill{.kind = Fill::Kind::file, .path = context.folder / node.text, .location = node.location()};
    require_file(fill.path, fill.location);
    return fill;
}

Fill fill_from_expression(const Term& node, Context& context, const Scope& scope, std::string_view what)
{
    Fill fill{.kind = Fill::Kind::expression,
              .operands = {{context.expression(node, what, &scope)}},
              .location = node.location()};
    context.require_fixed(fill.operands, what);
    return fill;
}

void refuse_bare_file(const Term& node)
{
    for (const char* extension : {".npy", ".bin", ".raw", ".dat"})
        if (node.text.ends_with(extension))
            node.fail(fmt::format("a file is written as {{file: {}}}", node.text));
}

/// A word, a constant, or an expression of elements.
Fill fill_from_scalar(const Term& node, Context& context, const Scope& element_scope)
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
        if (context.scope.find(name) == nullptr && element_scope.find(name) != nullptr)
            return fill_from_expression(node, context, element_scope, "a fill");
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

/// The two numbers of a fill that takes two, once they are known to suit it.
std::pair<Value, Value> checked_pair(const Fill& fill, const Layout& layout)
{
    using Kind = Fill::Kind;
    const auto fail = [&](std::string_view cause) {
        fail_at(fill.operands.location, fmt::format("{} {}", word_of(fill.kind), cause));
    };
    const auto given = fill.operands.evaluate({});
    if (given.size() != 2)
        fail(fill.kind == Kind::normal   ? "takes [mean, deviation]"
             : fill.kind == Kind::linear ? "takes [start, step]"
                                         : "takes [low, high]");
    const Value& left = given[0].first;
    const Value& right = given[1].first;
    const double first = number_from(left, *given[0].second, "this");
    const double second = number_from(right, *given[1].second, "this");
    if (!std::isfinite(second - first))
        fail("takes finite numbers");

    const Scalar scalar = layout.type.scalar;
    if (!is_float(scalar) && (fill.kind == Kind::uniform || fill.kind == Kind::normal))
        fail(fmt::format("gives fractions, which the type {} lacks; use integers: [low, high]",
                         layout.type.name()));
    if (fill.kind == Kind::normal ? second < 0 : fill.kind == Kind::uniform && second < first)
        fail(fill.kind == Kind::normal ? "cannot have a negative deviation" : "takes the lower end first");

    Value last = fill.kind == Kind::normal ? left : right;
    if (fill.kind == Kind::linear)
        last = first + second * static_cast<double>(layout.scalar_count() - 1);
    if (fill.kind == Kind::integers) {
        if (!holds_number(Scalar::i64, left) || !holds_number(Scalar::i64, right) ||
            left.as_int() >= right.as_int())
            fail("takes whole numbers, from low up to but not including high");
        last = right.as_int() - 1;
    }
    for (const Value& end : {left, last})
        if (!holds_number(scalar, end))
            fail(fmt::format("reaches {}, which does not fit the type {}", end.to_string(),
                             layout.type.name()));
    return {left, right};
}

template <class Next>
void generate_scalars(Array& array, Next next)
{
    with_scalar(array.type.scalar, [&]<class T>(T) {
        for (T& scalar : array.as<T>())
            scalar = convert_scalar<T>(next());
    });
}

void generate_from_pair(Array& flat, Fill::Kind kind, const std::pair<Value, Value>& pair, Random random)
{
    const double first = pair.first.as_float();
    const double second = pair.second.as_float();
    if (kind == Fill::Kind::uniform) {
        generate_scalars(flat, [=]() mutable { return random.uniform(first, second); });
    } else if (kind == Fill::Kind::normal) {
        generate_scalars(flat, [=]() mutable { return first + second * random.normal(); });
    } else if (kind == Fill::Kind::linear) {
        generate_scalars(flat, [=, index = 0.0]() mutable { return first + second * index++; });
    } else {
        const auto low = static_cast<std::uint64_t>(pair.first.as_int());
        const std::uint64_t count = static_cast<std::uint64_t>(pair.second.as_int()) - low;
        generate_scalars(flat,
                         [=]() mutable { return static_cast<std::int64_t>(low + random.below(count)); });
    }
}

/// Each matrix of the last two dimensions. In a vector, as in a complex number, the first lane is 1.
void set_diagonals(Array& array)
{
    const std::uint64_t columns = array.shape.back();
    const std::uint64_t rows = array.shape[array.shape.size() - 2];
    for (std::uint64_t row = 0; row < element_count(array.shape) / columns; ++row)
        if (row % rows < columns)
            array.set((row * columns + row % rows) * array.type.stored_lanes(), 1);
}

/// An expression's indices skip the padding of vectors of three.
template <class Action>
void with_unpadded(const Named<Array>& arrays, const std::vector<std::string>& names, Action action)
{
    if (std::ranges::none_of(names, [&](const auto& name) { return arrays.at(name).type.lanes == 3; }))
        return action(arrays);
    Named<Array> copies;
    for (const std::string& name : names)
        copies.set(name, flattened(arrays.at(name)));
    action(copies);
}

}  // namespace

std::vector<std::string> Fill::arrays() const
{
    return kind == Kind::expression ? operands.items[0].arrays() : std::vector<std::string>{};
}

void Fill::check(const Layout& layout, const Named<Array>& inputs) const
{
    if (kind == Kind::constant) {
        (void)encode_elements(layout.type, 1, operands, {});
    } else if (kind == Kind::identity) {
        if (layout.shape.size() < 2)
            fail_at(location, "identity needs a shape of two or more dimensions");
    } else if (kind == Kind::expression) {
        const IeeeArithmetic ieee;
        with_unpadded(inputs, arrays(), [&](const Named<Array>& read) {
            const Expression expression = operands.items[0].folded_with(read);
            for (const std::uint64_t index : {std::uint64_t{0}, layout.scalar_count() - 1})
                (void)number_from(expression.evaluate({{"i", index}}, read), expression, "an element");
        });
    } else if (kind != Kind::file) {
        (void)checked_pair(*this, layout);
    }
}

Array Fill::make(const Layout& layout, Random random, const Named<Array>& inputs) const
{
    if (kind == Kind::file)
        return *data;
    const std::uint64_t size = element_count(layout.shape) * layout.type.size_bytes();
    if (size > (64 << 20) && size > available_memory_bytes())
        fail_at(location, fmt::format("this array takes {}, and the host has {} free",
                                      format_bytes(static_cast<double>(size)),
                                      format_bytes(static_cast<double>(available_memory_bytes()))));

    if (kind == Kind::constant || kind == Kind::identity) {
        Array array = Array::zeros(layout.type, layout.shape);
        if (kind == Kind::identity) {
            set_diagonals(array);
            return array;
        }
        const Bytes element = encode_elements(layout.type, 1, operands, {});
        for (auto next = array.bytes.begin(); next != array.bytes.end();)
            next = std::ranges::copy(element, next).out;
        return array;
    }
    Array flat = Array::zeros({layout.type.scalar}, {layout.scalar_count()});
    if (kind == Kind::expression)
        with_unpadded(inputs, arrays(),
                      [&](const Named<Array>& read) { operands.items[0].evaluate_each(flat, "i", read); });
    else
        generate_from_pair(flat, kind, checked_pair(*this, layout), random);
    return reshaped(std::move(flat), layout);
}

std::string Fill::canonical() const
{
    return kind == Kind::file ? digest_of(*data) : word_of(kind) + operands.canonical();
}

Fill read_fill(const spec::Fill& given, Context& context, const Scope& element_scope)
{
    using Kind = Fill::Kind;
    if (!given.kind)
        return fill_from_scalar(given.operands, context, element_scope);
    const auto kind = static_cast<Kind>(given.kind->choice("fill", fill_words()));
    if (kind == Kind::file)
        return fill_from_file(given.operands, context);
    if (kind == Kind::expression)
        return fill_from_expression(given.operands, context, element_scope, "a fill");
    if (kind == Kind::identity)
        return fill_with_defaults(kind, given.kind->location());
    return {.kind = kind,
            .operands = kind == Kind::constant ? context.expressions(given.operands, "a fill")
                                               : read_fill_pair(given.operands, kind, context),
            .location = given.kind->location()};
}

Fill read_expected(const spec::Fill& given, Context& context, const Scope& element_scope)
{
    if (!given.kind)
        refuse_bare_file(given.operands);
    else if (given.kind->text == "file")
        return fill_from_file(given.operands, context);
    if (!given.operands.is_list)
        return fill_from_expression(given.operands, context, element_scope, "an expected value");
    Fill lanes{.operands = context.expressions(given.operands, "an expected value"),
               .location = given.location};
    context.require_fixed(lanes.operands, "an expected value");
    return lanes;
}

Fill default_fill(Scalar scalar)
{
    return fill_with_defaults(is_float(scalar) ? Fill::Kind::uniform : Fill::Kind::integers, {});
}

}  // namespace hone::detail
