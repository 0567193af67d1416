#pragma once

#include <span>

#include "space/expr/expression.hpp"
#include "space/expr/machine.hpp"

namespace hone::detail {

/// What a loop goes over. A range is never made into a list.
struct LoopItems {
    Progression range;
    Value::List list;  ///< if it is no range

    [[nodiscard]] std::uint64_t size() const { return range.count + list.size(); }
    [[nodiscard]] Value at(std::uint64_t index) const { return list.empty() ? range.at(index) : list[index]; }
};

/// An expression that is evaluated between launches, and so allocates nothing for a number. Not safe across
/// threads.
class RepeatedExpression {
public:
    /// `slots` names the values that each evaluation is given, in order.
    RepeatedExpression(Expression expression, std::span<const std::string> slots);

    [[nodiscard]] const Expression& expression() const { return expression_; }

    [[nodiscard]] Value evaluate(std::span<const Value> values);
    /// The same, without the copy. Text or a list is good until the next evaluation.
    [[nodiscard]] Operand peek(std::span<const Value> values);
    /// Fails unless it gives a range or a list.
    [[nodiscard]] LoopItems items(std::span<const Value> values);

private:
    void load(std::span<const Value> values);

    Expression expression_;
    const Node* root_;
    Machine machine_;
    std::vector<std::pair<std::size_t, std::size_t>> places_;  ///< of each slot: its register, and its value
};

}  // namespace hone::detail
