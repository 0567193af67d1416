#include "space/expr/node.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

namespace hone::detail {
namespace {

constexpr std::size_t max_nodes = 200'000;
constexpr std::size_t max_tree_depth = 400;

/// Where the formula starts on its line, if it stands there unchanged as far as `end`. Escapes and folded
/// lines change it.
std::optional<std::size_t> start_on_line(const FormulaText& source, std::size_t end)
{
    if (source.where.column < 1 || source.where.line_text.empty())
        return std::nullopt;
    const std::size_t start =
        source.where.line_text.find(source.text.substr(0, end), source.where.column - 1);
    return start != std::string::npos ? std::optional(start) : std::nullopt;
}

void add_inputs(const Node& node, TreeInputs& inputs)
{
    inputs.register_count = std::max(inputs.register_count, node.place + 1);
    if (node.op == Op::slot || node.op == Op::array)
        (node.op == Op::slot ? inputs.slots : inputs.arrays).emplace(node.name, &node);
    for (const NodePtr& child : node.children)
        add_inputs(*child, inputs);
}

}  // namespace

Location TextSpan::location() const
{
    Location where = source->where;
    if (const auto start = start_on_line(*source, std::max(end, begin + 1))) {
        where.column = static_cast<int>(*start + begin + 1);
        where.length = static_cast<int>(end - begin);
    }
    return where;
}

std::string TextSpan::describe(std::string_view message) const
{
    if (start_on_line(*source, std::max(end, begin + 1)))
        return detail::describe(location(), message);
    Location where = source->where;
    where.line_text.clear();
    Location excerpt{.column = static_cast<int>(begin + 1),
                     .length = static_cast<int>(end - begin),
                     .line_text = source->text};
    std::replace_if(
        excerpt.line_text.begin(), excerpt.line_text.end(), [](unsigned char letter) { return letter < ' '; },
        ' ');
    return detail::describe(where, detail::describe(excerpt, message));
}

void TextSpan::fail(std::string_view message) const
{
    throw InputError(describe(message));
}

Operand Operand::of(const Value& held)
{
    if (held.is_int())
        return of_int(held.as_int());
    if (held.is_float())
        return of_real(held.as_float());
    if (held.is_bool())
        return of_bool(held.as_bool());
    return {.kind = held.is_text() ? Kind::text : Kind::list, .value = &held};
}

std::string_view Operand::kind_name() const
{
    constexpr std::array<std::string_view, 6> names{"a boolean", "an integer", "a float",
                                                    "text",      "a list",     "an array"};
    return names.at(static_cast<std::size_t>(kind));
}

NodePtr make_node(Node node)
{
    node.size = node.depth = 1;
    for (const NodePtr& child : node.children) {
        node.size += child->size;
        node.depth = std::max(node.depth, child->depth + 1);
    }
    // Each clause runs inside the one before.
    if (node.op == Op::comprehension || node.op == Op::generator)
        node.depth += node.children.size();
    if (node.size > max_nodes)
        node.span.fail(fmt::format("the expression has more than {} parts", max_nodes));
    if (node.depth > max_tree_depth)
        node.span.fail(fmt::format("the expression is more than {} operations deep", max_tree_depth));
    return std::make_shared<const Node>(std::move(node));
}

NodePtr make_constant(Value value, TextSpan span)
{
    Node node{.span = std::move(span), .value = std::make_shared<const Value>(std::move(value))};
    node.operand = Operand::of(*node.value);
    return make_node(std::move(node));
}

TreeInputs inputs_of(const Node& root)
{
    TreeInputs inputs;
    add_inputs(root, inputs);
    return inputs;
}

std::string_view symbol_of(Op op)
{
    constexpr std::array<std::string_view, 27> spellings{
        "-", "+", "~", "not", "+", "-",  "*",  "/",  "//", "%",      "**", "<<",  ">>", "&",
        "|", "^", "<", "<=",  ">", ">=", "==", "!=", "in", "not in", "",   "and", "or"};
    const bool is_operator = op >= Op::negate && op <= Op::logical_or;
    return is_operator ? spellings.at(static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::negate))
                       : "";
}

}  // namespace hone::detail
