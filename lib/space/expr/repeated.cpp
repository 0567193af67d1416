#include "space/expr/repeated.hpp"

#include <algorithm>

namespace hone::detail {

RepeatedExpression::RepeatedExpression(Expression expression, std::span<const std::string> slots)
    : expression_(std::move(expression)), root_(expression_.root().get())
{
    const TreeInputs inputs = inputs_of(*root_);
    machine_.registers.resize(inputs.register_count);
    for (const auto& [name, node] : inputs.slots)
        places_.emplace_back(node->place, std::ranges::find(slots, name) - slots.begin());
}

void RepeatedExpression::load(std::span<const Value> values)
{
    machine_.restart({});
    for (const auto& [place, index] : places_)
        machine_.registers[place] = Operand::of(values[index]);
}

Value RepeatedExpression::evaluate(std::span<const Value> values)
{
    return machine_.copy(peek(values), *root_);
}

Operand RepeatedExpression::peek(std::span<const Value> values)
{
    load(values);
    return machine_.evaluate(*root_);
}

LoopItems RepeatedExpression::items(std::span<const Value> values)
{
    load(values);
    if (const auto range = machine_.range_of(*root_))
        return {*range};
    const Value list = evaluate(values);
    if (!list.is_list())
        fail_at(expression_.location(),
                "a loop goes over a list, such as range(10) or [1, 2, 4], and this gives " +
                    list.to_string());
    return {.list = list.as_list()};
}

}  // namespace hone::detail
