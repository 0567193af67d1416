#include "space/expr/machine.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/array.hpp"
#include "space/expr/arithmetic.hpp"
#include "space/expr/builtins.hpp"
#include "space/expr/watch.hpp"

namespace hone::detail {
namespace {

using Kind = Operand::Kind;

Operand scalar_at(const Array& array, std::size_t index)
{
    return with_scalar(array.type.scalar, [&]<class T>(T) {
        const T scalar = array.as<T>()[index];
        if constexpr (std::is_same_v<T, std::uint64_t>)
            return scalar > INT64_MAX ? Operand::of_real(static_cast<double>(scalar))
                                      : Operand::of_int(static_cast<std::int64_t>(scalar));
        else if constexpr (std::is_integral_v<T>)
            return Operand::of_int(scalar);
        else
            return Operand::of_real(static_cast<double>(scalar));
    });
}

std::size_t scalars_in(const Array& array)
{
    return with_scalar(array.type.scalar, [&]<class T>(T) { return array.bytes.size() / sizeof(T); });
}

[[noreturn]] void fail_index(std::int64_t index, std::size_t size, const Node& at)
{
    at.span.fail(fmt::format("the index {} is out of range for a length of {}", index, size));
}

std::size_t checked_index(Operand index, std::size_t size, const Node& at)
{
    const std::int64_t given = index.is_whole() ? index.integer : whole_number(index, "an index", at);
    const std::size_t place = static_cast<std::size_t>(given) + (given < 0 ? size : 0);
    if (place >= size)
        fail_index(given, size, at);
    return place;
}

template <Op op>
Operand evaluate_arithmetic(Machine& machine, const Node& node)
{
    const Operand left = machine.evaluate(node[0]);
    const Operand right = machine.evaluate(node[1]);
    if (left.is_number() && right.is_number())
        return apply_to_numbers(op, left, right, node);
    return machine.apply(op, left, right, node);
}

}  // namespace

std::int64_t whole_number(Operand operand, std::string_view what, const Node& at)
{
    if (!operand.is_whole()) {
        at.span.fail(fmt::format("{} must be an integer, not {}{}", what, operand.kind_name(),
                                 operand.is_number() ? "; use // or int()" : ""));
    }
    return operand.integer;
}

Progression Progression::between(std::int64_t start, std::int64_t stop, std::int64_t step)
{
    if (step > 0 ? start >= stop : start <= stop)
        return {start, step, 0};
    const auto gap = static_cast<std::uint64_t>(stop) - static_cast<std::uint64_t>(start);
    const auto stride = static_cast<std::uint64_t>(step);
    return {start, step, step > 0 ? (gap - 1) / stride + 1 : (-gap - 1) / -stride + 1};
}

void Allowance::add_input(const Array& array)
{
    constexpr std::int64_t steps_per_scalar = 100;
    constexpr std::size_t longest_list = 1 << 22;
    steps += steps_per_scalar * static_cast<std::int64_t>(array.scalar_count());
    list_items = std::clamp<std::size_t>(array.scalar_count(), list_items, longest_list);
}

void Machine::pass_checkpoint(const Node& at)
{
    if (steps_left_ < 0)
        at.span.fail("the expression takes too many steps to evaluate");
    checkpoint_ = std::max<std::int64_t>(steps_left_ - steps_per_report, 0);
    EvaluationWatch::report();
}

bool Machine::truth(Operand operand, const Node& at)
{
    if (operand.is_number())
        return operand.is_whole() ? operand.integer != 0 : operand.real != 0;
    if (operand.kind == Kind::array)
        at.span.fail("an array is neither true nor false; take one element, as in x[i]");
    return operand.value->as_bool();
}

Operand Machine::apply(Op op, Operand left, Operand right, const Node& at)
{
    if (left.is_number() && right.is_number())
        return apply_to_numbers(op, left, right, at);
    return combine_sequences(op, left, right, at);
}

bool Machine::compare(Op op, Operand left, Operand right, const Node& at)
{
    if (op >= Op::in)
        return has_member(right, left, at) == (op == Op::in);
    if (left.is_number() && right.is_number())
        return compare_numbers(op, left, right);
    return compare_sequences(op, left, right, at);
}

Operand Machine::evaluate_compound(const Node& node)
{
    switch (node.op) {
    case Op::add: return evaluate_arithmetic<Op::add>(*this, node);
    case Op::subtract: return evaluate_arithmetic<Op::subtract>(*this, node);
    case Op::multiply: return evaluate_arithmetic<Op::multiply>(*this, node);
    case Op::divide: return evaluate_arithmetic<Op::divide>(*this, node);
    case Op::floor_divide: return evaluate_arithmetic<Op::floor_divide>(*this, node);
    case Op::modulo: return evaluate_arithmetic<Op::modulo>(*this, node);
    case Op::index: {
        const Operand sequence = evaluate(node[0]);
        return element(sequence, evaluate(node[1]), node);
    }
    case Op::call: return node.builtin->evaluate(*this, node);
    default: return evaluate_rare(node);
    }
}

Operand Machine::evaluate_rare(const Node& node)
{
    switch (node.op) {
    case Op::negate:
    case Op::plus:
    case Op::invert: return apply_unary(node.op, evaluate(node[0]), node);
    case Op::logical_not: return Operand::of_bool(!is_true(node[0]));
    case Op::in:
    case Op::not_in: return Operand::of_bool(evaluate_membership(node) == (node.op == Op::in));
    case Op::chain: return Operand::of_bool(evaluate_chain(node));
    case Op::logical_and:
    case Op::logical_or:
        for (std::size_t child = 0; child + 1 < node.children.size(); ++child)
            if (const Operand operand = evaluate(node[child]);
                truth(operand, node[child]) == (node.op == Op::logical_or))
                return operand;
        return evaluate(*node.children.back());
    case Op::choice: return evaluate(node[is_true(node[0]) ? 1 : 2]);
    case Op::list:
    case Op::comprehension:
    case Op::generator: return keep(collect(node));
    case Op::slice: return slice(node);
    default: break;
    }
    const Operand left = evaluate(node[0]);
    const Operand right = evaluate(node[1]);
    return is_comparison(node.op) ? Operand::of_bool(compare(node.op, left, right, node))
                                  : apply(node.op, left, right, node);
}

bool Machine::evaluate_chain(const Node& node)
{
    Operand left = evaluate(node[0]);
    for (std::size_t link = 0; link < node.links.size(); ++link) {
        const Operand right = evaluate(node[link + 1]);
        if (!compare(node.links[link], left, right, node))
            return false;
        left = right;
    }
    return true;
}

Operand Machine::element(Operand sequence, Operand index, const Node& at)
{
    if (sequence.kind == Kind::array)
        return scalar_at(*sequence.array, checked_index(index, scalars_in(*sequence.array), at));
    if (sequence.is_number())
        at.span.fail(fmt::format("cannot index {}", sequence.kind_name()));
    const Operand listed = sequence.kind == Kind::text ? characters(sequence, at) : sequence;
    const Value::List& items = listed.value->as_list();
    return Operand::of(items[checked_index(index, items.size(), at)]);
}

std::optional<Progression> Machine::range_of(const Node& node)
{
    if (!is_call_of(node, "range"))
        return std::nullopt;
    const auto argument = [&](std::size_t child) {
        return whole_number(evaluate(node[child]), "an argument of range", node[child]);
    };
    if (node.children.size() == 1)
        return Progression::between(0, argument(0), 1);
    const std::int64_t start = argument(0);
    const std::int64_t stop = argument(1);
    const std::int64_t step = node.children.size() == 3 ? argument(2) : 1;
    if (step == 0)
        node[2].span.fail("the step of a range cannot be 0");
    return Progression::between(start, stop, step);
}

bool Machine::for_each(const Node& sequence, ElementSink sink)
{
    if (sequence.op == Op::generator)
        return run_clauses(sequence, 0, sink);
    const auto range = range_of(sequence);
    if (!range)
        return for_each_in(evaluate(sequence), sequence, sink);
    for (std::uint64_t index = 0; index < range->count; ++index) {
        charge(2, sequence);
        if (!sink(Operand::of_int(range->at(index))))
            return false;
    }
    return true;
}

bool Machine::for_each_in(Operand sequence, const Node& at, ElementSink sink)
{
    if (sequence.is_number())
        at.span.fail(fmt::format("expected a list, not {}", sequence.kind_name()));
    if (sequence.kind == Kind::text)
        sequence = characters(sequence, at);
    for (std::size_t index = 0, count = length(sequence, at); index < count; ++index) {
        charge(2, at);
        if (!sink(sequence.kind == Kind::array ? scalar_at(*sequence.array, index)
                                               : Operand::of(sequence.value->as_list()[index])))
            return false;
    }
    return true;
}

bool Machine::run_clauses(const Node& comprehension, std::size_t first, ElementSink sink)
{
    const Node& part = comprehension[first];
    charge(part.size, comprehension);
    if (part.op == Op::if_clause)
        return !is_true(part[0]) || run_clauses(comprehension, first + 1, sink);
    if (part.op != Op::for_clause)
        return sink(evaluate(part));
    return for_each(part[0], [&](Operand value) {
        registers[part.place] = value;
        return run_clauses(comprehension, first + 1, sink);
    });
}

}  // namespace hone::detail
