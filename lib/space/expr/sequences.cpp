// What the machine does with lists and text.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "base/array.hpp"
#include "space/expr/arithmetic.hpp"
#include "space/expr/machine.hpp"

namespace hone::detail {
namespace {

/// The values that one evaluation may make, at 40 bytes each, as a multiple of the longest list.
constexpr std::size_t max_lists_made = 5;
constexpr std::size_t max_list_depth = 32;
constexpr std::size_t steps_per_value = 4;

bool is_sequence(Operand operand)
{
    return operand.kind == Operand::Kind::text || operand.kind == Operand::Kind::list;
}

bool starts_character(char byte)
{
    return (static_cast<unsigned char>(byte) & 0xc0) != 0x80;
}

/// The pieces, one after the other, `times` over.
template <class Sequence>
Sequence concatenated(const Machine& machine, std::initializer_list<const Sequence*> pieces,
                      std::int64_t times, const Node& at)
{
    std::size_t size = 0;
    for (const Sequence* piece : pieces)
        size += piece->size();
    machine.check_length(static_cast<double>(size) * static_cast<double>(times), at);
    Sequence result;
    for (; times > 0 && size > 0; --times)
        for (const Sequence* piece : pieces)
            result.insert(result.end(), piece->begin(), piece->end());
    return result;
}

}  // namespace

std::size_t weight_of(const Value& value, const Node& at, std::size_t depth)
{
    if (!value.is_list())
        return 1 + (value.is_text() ? value.as_text().size() / sizeof(Value) : 0);
    if (depth == max_list_depth)
        at.span.fail(fmt::format("lists are nested more than {} deep", max_list_depth));
    std::size_t weight = 1;
    for (const Value& item : value.as_list())
        weight += weight_of(item, at, depth + 1);
    return weight;
}

void Machine::check_length(double length, const Node& at) const
{
    if (length > static_cast<double>(max_list_items_))
        at.span.fail(fmt::format("a list or text cannot be longer than {}", max_list_items_));
}

void Machine::charge_values(std::size_t count, const Node& at)
{
    values_made_ += count;
    if (const std::size_t max_values_made = max_lists_made * max_list_items_; values_made_ > max_values_made)
        at.span.fail(fmt::format("the expression makes more than {} values", max_values_made));
    charge(steps_per_value * count, at);
}

Value Machine::copy(Operand operand, const Node& at)
{
    charge_values(is_sequence(operand) ? weight_of(*operand.value, at) : 1, at);
    switch (operand.kind) {
    case Operand::Kind::boolean: return operand.integer != 0;
    case Operand::Kind::integer: return operand.integer;
    case Operand::Kind::real: return operand.real;
    case Operand::Kind::array: at.span.fail("a whole array is not a value; take one element, as in x[i]");
    default: return *operand.value;
    }
}

Value::List Machine::collect(const Node& sequence)
{
    Value::List items;
    const auto append = [&](Operand item) {
        check_length(static_cast<double>(items.size() + 1), sequence);
        items.push_back(copy(item, sequence));
        return true;
    };
    charge_values(1, sequence);
    if (sequence.op == Op::list) {
        for (const NodePtr& child : sequence.children)
            append(evaluate(*child));
    } else if (sequence.op == Op::comprehension) {
        run_clauses(sequence, 0, append);
    } else {
        for_each(sequence, append);
    }
    return items;
}

Operand Machine::characters(Operand text, const Node& at)
{
    const std::string& bytes = text.value->as_text();
    charge_values(bytes.size() + 1, at);
    Value::List letters;
    for (auto first = bytes.begin(); first != bytes.end();) {
        const auto next = std::find_if(first + 1, bytes.end(), starts_character);
        letters.emplace_back(std::string(first, next));
        first = next;
    }
    return keep(std::move(letters));
}

std::size_t Machine::length(Operand sequence, const Node& at)
{
    if (sequence.is_number())
        at.span.fail(fmt::format("{} has no length", sequence.kind_name()));
    if (sequence.kind == Operand::Kind::array)
        return sequence.array->scalar_count();
    return (sequence.kind == Operand::Kind::text ? characters(sequence, at) : sequence)
        .value->as_list()
        .size();
}

Operand Machine::combine_sequences(Op op, Operand left, Operand right, const Node& at)
{
    const bool is_text = left.kind == Operand::Kind::text || right.kind == Operand::Kind::text;
    if (op == Op::add && is_sequence(left) && left.kind == right.kind) {
        charge_values(weight_of(*left.value, at) + weight_of(*right.value, at), at);
        if (is_text)
            return keep(concatenated(*this, {&left.value->as_text(), &right.value->as_text()}, 1, at));
        return keep(concatenated(*this, {&left.value->as_list(), &right.value->as_list()}, 1, at));
    }
    const Operand sequence = is_sequence(left) ? left : right;
    const Operand count = is_sequence(left) ? right : left;
    if (op != Op::multiply || !is_sequence(sequence) || !count.is_whole())
        fail_operands(op, left, right, at);
    const std::int64_t times = sequence.value->as_bool() ? std::max<std::int64_t>(count.integer, 0) : 0;
    check_length(static_cast<double>(times), at);
    charge_values(weight_of(*sequence.value, at) * (times + 1), at);
    if (is_text)
        return keep(concatenated(*this, {&sequence.value->as_text()}, times, at));
    return keep(concatenated(*this, {&sequence.value->as_list()}, times, at));
}

bool Machine::compare_sequences(Op op, Operand left, Operand right, const Node& at)
{
    const bool asks_equality = op == Op::equal || op == Op::not_equal;
    if (left.kind == Operand::Kind::array || right.kind == Operand::Kind::array ||
        (left.kind != right.kind && !asks_equality))
        fail_operands(op, left, right, at);
    if (left.kind != right.kind)
        return op == Op::not_equal;
    if (left.kind == Operand::Kind::text) {
        charge(left.value->as_text().size() / 16, at);
        return compare_as(op, left.value->as_text(), right.value->as_text());
    }
    const Value::List& one = left.value->as_list();
    const Value::List& other = right.value->as_list();
    for (std::size_t index = 0; index < std::min(one.size(), other.size()); ++index) {
        charge(steps_per_value, at);
        const Operand first = Operand::of(one[index]);
        const Operand second = Operand::of(other[index]);
        if (!compare(Op::equal, first, second, at))
            return asks_equality ? op == Op::not_equal : compare(op, first, second, at);
    }
    return compare_as(op, one.size(), other.size());
}

bool Machine::has_member(Operand sequence, Operand wanted, const Node& at)
{
    if (sequence.is_number() || (sequence.kind == Operand::Kind::text && wanted.kind != Operand::Kind::text))
        fail_operands(Op::in, wanted, sequence, at);
    if (sequence.kind != Operand::Kind::text)
        return !for_each_in(sequence, at,
                            [&](Operand item) { return !compare(Op::equal, wanted, item, at); });
    const std::string& whole = sequence.value->as_text();
    const std::string& part = wanted.value->as_text();
    charge(whole.size() * (1 + part.size() / 16), at);
    return whole.find(part) != std::string::npos;
}

bool Machine::evaluate_membership(const Node& node)
{
    const Operand wanted = evaluate(node[0]);
    const auto range = range_of(node[1]);
    if (!range)
        return has_member(evaluate(node[1]), wanted, node);
    const bool may_be_whole = wanted.is_whole() || (wanted.is_number() && std::abs(wanted.real) < 0x1p63);
    if (!may_be_whole)
        return false;
    const auto number = wanted.is_whole() ? wanted.integer : static_cast<std::int64_t>(wanted.real);
    const std::uint64_t index = Progression::between(range->start, number, range->step).count;
    return index < range->count && compare_numbers(Op::equal, wanted, Operand::of_int(range->at(index)));
}

Operand Machine::slice(const Node& node)
{
    const Operand whole = evaluate(node[0]);
    std::array<std::optional<Operand>, 3> given;
    for (std::size_t part = 0; part < given.size(); ++part)
        if (node[part + 1].op != Op::absent)
            given[part] = evaluate(node[part + 1]);
    const Operand sequence = whole.kind == Operand::Kind::text ? characters(whole, node) : whole;
    const auto size = static_cast<std::int64_t>(length(sequence, node));

    const std::int64_t step = given[2] ? whole_number(*given[2], "a step", node[3]) : 1;
    if (step == 0)
        node[3].span.fail("the step of a slice cannot be 0");
    const std::int64_t low = step > 0 ? 0 : -1;
    const auto bound = [&](std::size_t part) {
        if (!given[part])
            return (part == 0) == (step > 0) ? low : low + size;
        const std::int64_t index = whole_number(*given[part], "an index", node[part + 1]);
        return std::clamp(index < 0 ? index + size : index, low, low + size);
    };
    const Progression places = Progression::between(bound(0), bound(1), step);
    check_length(static_cast<double>(places.count), node);
    charge_values(1, node);

    Value::List items;
    for (std::uint64_t index = 0; index < places.count; ++index)
        items.push_back(copy(element(sequence, Operand::of_int(places.at(index)), node), node));
    if (whole.kind != Operand::Kind::text)
        return keep(std::move(items));
    std::string text;
    for (const Value& letter : items)
        text += letter.as_text();
    return keep(std::move(text));
}

}  // namespace hone::detail
