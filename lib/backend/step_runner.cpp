#include "backend/step_runner.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace hone::detail {

StepRunner::StepRunner(const Plan& plan, std::vector<Kernel*> kernels)
    : plan_(plan), kernels_(std::move(kernels)), walker_(plan), launches_(plan.launches),
      is_set_up_(plan.steps.size()), handles_(plan.arguments.size()), holders_(plan.arguments.size())
{
    for (const Launch& launch : plan.launches) {
        std::vector<Passed>& passed = passed_.emplace_back();
        for (std::size_t position = 0; position < launch.arguments.size(); ++position)
            if (plan.arguments[launch.arguments[position]].has_memory())
                passed.push_back({position, launch.arguments[position]});
    }
    find_set_up();
}

void StepRunner::find_set_up()
{
    // Swapped, an input's name can stand for memory that is written.
    std::set<std::size_t> swapped, written, used_by_rest;
    for (const Step& step : plan_.steps)
        if (const auto* swap = std::get_if<step::Swap>(&step.action))
            swapped.insert({swap->first, swap->second});
    for (std::size_t first = 0; first < plan_.steps.size(); first = step_after(plan_, first)) {
        std::set<std::size_t> used;
        for (std::size_t index = first; index < step_after(plan_, first); ++index)
            for (const std::size_t argument : memory_of(plan_, plan_.steps[index]))
                if (plan_.arguments[argument].role != Role::input || swapped.contains(argument))
                    used.insert(argument);
        is_set_up_[first] = !plan_.steps[first].is_timed && !used.empty() &&
                            std::ranges::find_first_of(used, used_by_rest) == used.end();
        (is_set_up_[first] ? written : used_by_rest).merge(used);
    }
    written_by_set_up_.assign(written.begin(), written.end());
}

void StepRunner::run(Stream& stream, RunPart part)
{
    stream_ = &stream;
    held_ = {};
    is_in_stretch_ = false;
    // An application may have released a buffer, and another may have its handle now.
    for (std::vector<Passed>& passed : passed_)
        for (Passed& each : passed)
            each.handle = nullptr;
    if (part == RunPart::rest)
        holders_ = holders_after_set_up_;
    else
        std::iota(holders_.begin(), holders_.end(), 0);

    try {
        for (std::size_t first = 0; first < plan_.steps.size(); first = step_after(plan_, first))
            if (part == RunPart::whole || is_set_up_[first] == (part == RunPart::set_up))
                walker_.walk(*this, first, step_after(plan_, first));
    } catch (const InputError& error) {
        throw LaunchRefused(DeviceError::Cause::other, error.what());
    }
    if (part == RunPart::set_up)
        holders_after_set_up_ = holders_;
    else
        return_results();
    release(true, false);
}

void StepRunner::visit(const Step& step, const Launch* sized)
{
    using Kind = Command::Kind;
    if (const auto* launch = std::get_if<step::Launch>(&step.action)) {
        hold({Kind::launch, step.is_timed, launch->launch});
        set_arguments(launch->launch, step, sized);
    } else if (const auto* swap = std::get_if<step::Swap>(&step.action)) {
        std::swap(holders_[swap->first], holders_[swap->second]);
    } else if (const auto* fill = std::get_if<step::Fill>(&step.action)) {
        hold({Kind::fill, step.is_timed, fill->buffer, nullptr, memory(fill->buffer)});
        element_ = walker_.value(fill->value);
    } else if (const auto* copy = std::get_if<step::Copy>(&step.action);
               memory(copy->from) != memory(copy->to)) {
        hold({Kind::copy, step.is_timed, copy->to, memory(copy->from), memory(copy->to)});
    }
}

void StepRunner::set_arguments(std::size_t launch, const Step& step, const Launch* sized)
{
    Kernel& kernel = *kernels_[launch];
    Launch& latest = launches_[launch];
    for (auto& [position, argument, handle] : passed_[launch])
        if (handle != memory(argument))
            kernel.set_memory(position, handle = memory(argument));
    // Their sizes fitted when the Executor first set them.
    for (const LoopValue& value : step.values)
        for (std::size_t position = 0; position < latest.arguments.size(); ++position)
            if (latest.arguments[position] == value.argument)
                std::ignore =
                    kernel.set(position, plan_.arguments[value.argument], walker_.value(value.argument));
    if (sized == nullptr)
        return;
    const bool is_new_group =
        sized->local.empty() ? sized->global.size() != latest.global.size() : sized->local != latest.local;
    latest.global = sized->global;
    latest.offset = sized->offset;
    if (is_new_group) {
        latest.local = sized->local;
        kernel.fit(plan_, latest);
    }
}

void StepRunner::read(std::size_t buffer, std::size_t offset, std::span<std::byte> content)
{
    release(true, false);
    stream_->read_back(memory(buffer), offset, content);
}

/// The copies are not timed: a program that ran these steps by hand would go on with the other buffer.
void StepRunner::return_results()
{
    const auto is_away = [&](std::size_t index) {
        return holders_[index] != index && plan_.arguments[index].is_result();
    };
    const auto move = [&](std::size_t index, std::size_t target) {
        hold({Command::Kind::copy, false, index, memory(index), handles_[target]});
        holders_[index] = target;
    };
    // The result that has this one's memory, if one does.
    const auto occupant_of = [&](std::size_t index) -> std::optional<std::size_t> {
        for (std::size_t other = 0; other < holders_.size(); ++other)
            if (holders_[other] == index && is_away(other))
                return other;
        return std::nullopt;
    };
    for (std::size_t index = 0; index < holders_.size(); ++index) {
        while (is_away(index)) {
            // Back along the chain of occupants, to one whose own memory is free. A cycle has none.
            std::size_t last = index;
            std::optional<std::size_t> next;
            while ((next = occupant_of(last)) && next != index)
                last = *next;
            if (!next) {
                move(last, last);
                continue;
            }
            move(index, *std::ranges::find_if(plan_.spares, [&](std::size_t spare) {
                     return has_same_layout(plan_.arguments[spare], plan_.arguments[index]);
                 }));
        }
    }
}

void StepRunner::hold(const Command& command)
{
    release(false, command.is_timed);
    held_ = command;
}

void StepRunner::release(bool is_last, bool is_next_timed)
{
    const auto [kind, is_timed, index, from, to] = std::exchange(held_, {});
    if (kind == Command::Kind::none)
        return;
    const RunPlace place{.is_last = is_last,
                         .is_timed = is_timed,
                         .starts_stretch = is_timed && !is_in_stretch_,
                         .ends_stretch = is_timed && !is_next_timed};
    is_in_stretch_ = is_timed;
    if (kind == Command::Kind::launch)
        stream_->launch(*kernels_[index], launches_[index], place);
    else if (kind == Command::Kind::fill)
        stream_->fill(plan_.arguments[index], to, element_, place);
    else
        stream_->copy(plan_.arguments[index], from, to, place);
}

}  // namespace hone::detail
