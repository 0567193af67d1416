#include "plan/step_walker.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/vector_of.hpp"
#include "plan/layout.hpp"

namespace hone::detail {
namespace {

/// Widens `first` and `end` to the scalars that the tree can read of an array with `count` of them.
void widen_to_reach(const Node& node, const std::string& array, std::int64_t count, std::int64_t& first,
                    std::int64_t& end)
{
    const auto is_it = [&](const Node& part) { return part.op == Op::array && part.name == array; };
    if (node.op == Op::index && is_it(node[0]) && node[1].op == Op::constant && node[1].value->is_int()) {
        const std::int64_t index = node[1].value->as_int();
        const std::int64_t place = std::clamp<std::int64_t>(index < 0 ? index + count : index, 0, count - 1);
        first = std::min(first, place);
        end = std::max(end, place + 1);
    } else if (is_it(node)) {
        first = 0;
        end = count;
    } else {
        for (const NodePtr& child : node.children)
            widen_to_reach(*child, array, count, first, end);
    }
}

/// The usual value of a loop, at a fraction of the cost of any other. False unless it is an integer that an
/// integer type holds.
bool store_integer(Operand number, Scalar scalar, std::byte* place)
{
    return number.kind == Operand::Kind::integer && with_scalar(scalar, [&]<class T>(T stored) {
               if constexpr (std::is_integral_v<T>) {
                   stored = static_cast<T>(number.integer);
                   std::memcpy(place, &stored, sizeof stored);
                   return std::in_range<T>(number.integer);
               } else {
                   return false;
               }
           });
}

std::size_t argument_named(const Plan& plan, const std::string& name)
{
    return std::ranges::find(plan.arguments, name, &Argument::name) - plan.arguments.begin();
}

}  // namespace

StepWalker::StepWalker(const Plan& plan) : plan_(plan), values_(plan.arguments.size())
{
    for (std::size_t index = 0; index < values_.size(); ++index)
        if (plan.arguments[index].kind == ArgumentKind::value)
            values_[index] = plan.arguments[index].value;
    std::vector<std::string> loops;
    std::vector<std::size_t> ends;
    for (std::size_t index = 0; index < plan.steps.size(); ++index) {
        for (; !ends.empty() && ends.back() == index; ends.pop_back())
            loops.pop_back();
        prepare(plan.steps[index], loops);
        if (const auto* loop = std::get_if<step::Loop>(&plan.steps[index].action)) {
            loops.push_back(loop->variable);
            ends.push_back(step_after(plan, index));
        }
    }
}

void StepWalker::prepare(const Step& step, std::span<const std::string> loops)
{
    const auto repeat = [&](const Deferred& part) { return RepeatedExpression(part.bind(), loops); };
    Prepared& prepared = prepared_.emplace_back();
    if (step.when)
        prepared.when = repeat(*step.when);
    for (const LoopValue& value : step.values)
        prepared.values.push_back(vector_of(value.numbers, repeat));
    if (const auto* launch = std::get_if<step::Launch>(&step.action); launch != nullptr && launch->geometry) {
        prepared.size = vector_of(launch->geometry->size, repeat);
        prepared.local = vector_of(launch->geometry->local, repeat);
        prepared.offset = vector_of(launch->geometry->offset, repeat);
    }
    const auto* loop = std::get_if<step::Loop>(&step.action);
    if (loop != nullptr)
        prepared.items = repeat(loop->items);
    if (loop != nullptr && loop->until) {
        prepared.until = loop->until->bind();
        for (const auto& [name, fields] : loop->until->buffers)
            prepared.watched.push_back(watch(*prepared.until, name));
    }
}

StepWalker::Watched StepWalker::watch(const Expression& until, const std::string& name)
{
    const std::size_t index = argument_named(plan_, name);
    const Argument& buffer = plan_.arguments.at(index);
    if (!buffer.fields.empty() || buffer.type.lanes == 3)
        return {index, 0, buffer.size_bytes()};
    const std::size_t size = size_bytes(buffer.type.scalar);
    const auto count = static_cast<std::int64_t>(buffer.size_bytes() / size);
    std::int64_t first = count, end = 0;
    widen_to_reach(*until.root(), name, count, first, end);
    return first < end ? Watched{index, first * size, (end - first) * size} : Watched{index};
}

void StepWalker::walk(StepVisitor& visitor, std::size_t first, std::size_t end)
{
    loops_.clear();
    items_.clear();
    try {
        walk_steps(visitor, first, end);
    } catch (const InputError& error) {
        if (loops_.empty())
            throw;
        std::string message = error.what();
        throw InputError(
            message.insert(std::min(message.find('\n'), message.size()), " (at " + to_string(round()) + ")"));
    }
}

void StepWalker::walk_steps(StepVisitor& visitor, std::size_t first, std::size_t end)
{
    for (std::size_t index = first; index < end; index = step_after(plan_, index)) {
        const Step& step = plan_.steps[index];
        Prepared& prepared = prepared_[index];
        if (prepared.when && !prepared.when->evaluate(items_).as_bool())
            continue;
        if (prepared.items) {
            walk_loop(visitor, index);
            continue;
        }
        for (std::size_t i = 0; i < step.values.size(); ++i)
            compute(step.values[i], prepared.values[i]);
        if (!prepared.size.empty())
            resize(*std::get<step::Launch>(step.action).geometry, prepared);
        visitor.visit(step, prepared.size.empty() ? nullptr : &sized_);
    }
}

void StepWalker::walk_loop(StepVisitor& visitor, std::size_t index)
{
    const auto& loop = std::get<step::Loop>(plan_.steps[index].action);
    const LoopItems items = prepared_[index].items->items(items_);
    const std::uint64_t rounds = items.size();
    for (std::uint64_t round = 0; round < rounds; ++round) {
        visitor.enter(plan_.steps[index]);
        loops_.push_back(&loop);
        if (items.list.empty())
            items_.emplace_back(items.range.at(round));
        else
            items_.push_back(items.list[round]);
        walk_steps(visitor, index + 1, index + 1 + loop.body_size);
        const bool is_last = loop.until && round + 1 < rounds && has_ended(visitor, loop, prepared_[index]);
        loops_.pop_back();
        items_.pop_back();
        if (is_last)
            break;
    }
}

bool StepWalker::has_ended(StepVisitor& visitor, const step::Loop& loop, const Prepared& prepared)
{
    if (!prepared.watched.empty() && !visitor.has_device())
        return true;
    bool is_plain = true;
    for (const auto& [index, offset, size] : prepared.watched) {
        const Argument& buffer = plan_.arguments[index];
        if (!buffers_.contains(buffer.name))
            buffers_.set(buffer.name, Array::zeros(buffer.type, buffer.shape));
        visitor.read(index, offset, std::span(buffers_.at(buffer.name).bytes).subspan(offset, size));
        is_plain &= buffer.fields.empty() && buffer.type.lanes != 3;
    }
    const IeeeArithmetic ieee;
    const Expression& until = *prepared.until;
    return (is_plain
                ? until.evaluate(round(), buffers_)
                : until.evaluate(round(), readable_arrays(until.arrays(), buffers_, loop.until->buffers)))
        .as_bool();
}

void StepWalker::evaluate(Repeated& list)
{
    results_.clear();
    for (RepeatedExpression& item : list) {
        Value value = item.evaluate(items_);
        if (!value.is_list()) {
            results_.emplace_back(std::move(value), &item.expression());
            continue;
        }
        for (const Value& part : value.as_list())
            results_.emplace_back(part, &item.expression());
    }
}

void StepWalker::compute(const LoopValue& value, Repeated& numbers)
{
    if (numbers.size() == 1 && value.offsets.size() == 1 &&
        store_integer(numbers[0].peek(items_), value.scalar, &values_[value.argument][value.offsets[0]]))
        return;
    evaluate(numbers);
    require_number_count(results_.size(), value.offsets.size(), value.numbers[0].origin);
    for (std::size_t i = 0; i < value.offsets.size(); ++i) {
        const auto& [number, origin] = results_[results_.size() == 1 ? 0 : i];
        encode_number(value.scalar, number, *origin, &values_[value.argument][value.offsets[i]]);
    }
}

void StepWalker::resize(const step::Geometry& geometry, Prepared& prepared)
{
    const auto set = [&](Shape& sides, Repeated& list, std::string_view what, SizeRule rule) {
        evaluate(list);
        sides.clear();
        for (const auto& [value, origin] : results_)
            sides.push_back(size_from(value, *origin, what, rule));
    };
    set(sized_.global, prepared.size, geometry.size_counts_groups ? "groups" : "global", SizeRule::rounds_up);
    set(sized_.local, prepared.local, "local", SizeRule::whole);
    set(sized_.offset, prepared.offset, "offset", SizeRule::offset);
    const Location& origin = geometry.size[0].origin;
    count_work_items(sized_.global, sized_.local, geometry.size_counts_groups, origin,
                     geometry.local.empty() ? origin : geometry.local[0].origin);
    round_to_groups(sized_, origin);
}

Configuration StepWalker::round() const
{
    Configuration values;
    for (std::size_t depth = 0; depth < loops_.size(); ++depth)
        values.set(loops_[depth]->variable, items_[depth]);
    return values;
}

std::size_t step_after(const Plan& plan, std::size_t step)
{
    const auto* loop = std::get_if<step::Loop>(&plan.steps[step].action);
    return step + 1 + (loop != nullptr ? loop->body_size : 0);
}

std::vector<std::size_t> memory_of(const Plan& plan, const Step& step)
{
    std::vector<std::size_t> named;
    if (const auto* launch = std::get_if<step::Launch>(&step.action))
        named = plan.launches.at(launch->launch).arguments;
    else if (const auto* swap = std::get_if<step::Swap>(&step.action))
        named = {swap->first, swap->second};
    else if (const auto* fill = std::get_if<step::Fill>(&step.action))
        named = {fill->buffer};
    else if (const auto* copy = std::get_if<step::Copy>(&step.action))
        named = {copy->from, copy->to};
    else if (const auto& until = std::get<step::Loop>(step.action).until)
        named =
            vector_of(until->buffers, [&](const auto& buffer) { return argument_named(plan, buffer.first); });
    std::erase_if(named, [&](std::size_t index) { return !plan.arguments.at(index).has_memory(); });
    return named;
}

}  // namespace hone::detail
