#pragma once

#include <string>
#include <vector>

#include "results/store/store.hpp"

namespace hone::detail {

/// A problem named "scale" on a made-up GPU.
[[nodiscard]] inline ProblemInfo example_problem(int n = 1024)
{
    return {
        .name = "scale",
        .variables = {{"n", n}},
        .device = {.name = "Acme G1", .vendor = "Acme", .type = "gpu", .driver = "1.0", .compute_units = 8},
        .identity = {{"source", "s1"}, {"arguments", std::to_string(n)}}};
}

/// A verified result whose samples lie within `spread` of its time.
[[nodiscard]] inline Outcome timed(double time_ms, double spread = 0.001)
{
    Outcome outcome{.verified = true, .time_ms = time_ms};
    for (int i = -4; i <= 4; ++i)
        outcome.samples_ms.push_back(time_ms * (1 + spread * i / 4));
    return outcome;
}

/// Stores one run in which `block` takes the values 1, 2, 3 and so on, with these outcomes.
inline StoredRun add_run(Store& store, const ProblemInfo& info, const std::vector<Outcome>& outcomes)
{
    Parameter block{.name = "block"};
    for (std::size_t i = 1; i <= outcomes.size(); ++i)
        block.values.emplace_back(i);
    StoredRun run = store.begin_run(info, {block}, "exhaustive", 1);
    for (std::size_t i = 0; i < outcomes.size(); ++i)
        store.add(run, {{"block", block.values[i]}}, outcomes[i], 10.0 * static_cast<double>(i + 1));
    return run;
}

}  // namespace hone::detail
