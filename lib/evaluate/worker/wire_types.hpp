#pragma once

#include <algorithm>

#include "base/wire.hpp"
#include "evaluate/worker/messages.hpp"

// What the wire must be told of the types in messages.

namespace hone::detail::wire {

template <class Enum>
constexpr Enum last_of(Tag, Enum)
{
    return std::get<Enum>(std::tuple(Scalar::f64, ArgumentKind::null, Role::scratch, FillKind::file,
                                     Addressing::mirrored_repeat, Status::incorrect, KeepArrays::always,
                                     Task::race, Phase::running, Rigor::final, Blame::machine));
}

// These two are taken apart whole, so that a new member cannot be left behind unnoticed.

/// All but what only the tuner may say.
inline auto fields(Tag, Outcome& outcome)
{
    auto& [status, message, verified, time_ms, samples_ms, observed, metrics, costs, spent, is_confirmed,
           doubts, kernels] = outcome;
    return std::tie(status, message, verified, time_ms, samples_ms, observed, spent, doubts, kernels);
}

/// All but the workload, which travels once for many jobs.
inline auto fields(Tag, Job& job)
{
    auto& [id, task, candidates, workload, time_to_beat_ms, keep_arrays, known_time_ms, is_short_race,
           may_merge_builds] = job;
    return std::tie(id, task, candidates, time_to_beat_ms, keep_arrays, known_time_ms, is_short_race,
                    may_merge_builds);
}

inline bool is_sound(Tag, const DataType& type)
{
    return (type.lanes >= 1 && type.lanes <= 4) || type.lanes == 8 || type.lanes == 16;
}

inline bool is_sound(Tag, const Array& array)
{
    try {
        return array.bytes.size() == element_count(array.shape) * array.type.size_bytes();
    } catch (const InputError&) {
        return false;
    }
}

inline bool is_sound(Tag, const Plan& plan)
{
    return std::ranges::all_of(plan.launches, [&](const Launch& launch) {
        return launch.program < plan.programs.size() &&
               (launch.local.empty() || launch.local.size() == launch.global.size()) &&
               std::ranges::all_of(
                   launch.arguments, [&](std::size_t index) { return index < plan.arguments.size(); });
    });
}

}  // namespace hone::detail::wire
