#pragma once

#include <algorithm>
#include <cmath>
#include <set>

#include "search/strategies/strategy.hpp"
#include "support/check.hpp"
#include "support/recordings.hpp"

namespace hone::detail {

using Measure = std::function<Outcome(const ValueIndices&)>;

/// 6 x 8 less the 10 where x + y is a multiple of 5.
inline Space holed_space()
{
    return {{stepped("x", 6, 16, 16), stepped("y", 8)},
            {{.parameters = {0, 1},
              .holds = [](const ValueIndices& config) { return (config[0] + config[1]) % 5 != 0; }}}};
}
inline constexpr std::size_t holed_count = 38;

/// Least at x = 4, y = 2, where it is 1.
inline Outcome bowl(const ValueIndices& config)
{
    const double time = 1 + std::pow(config[0] - 4.0, 2) + std::pow(config[1] - 2.0, 2);
    return {.time_ms = time, .spent = {.compile_ms = 1000}};
}

/// Drives a strategy without the loop, which would hide a repeated or invalid suggestion.
inline std::vector<ValueIndices> drive(const StrategySetup& setup, const Measure& measure, std::size_t count,
                                       std::size_t jobs = 1,
                                       const std::vector<Objective>& objectives = {Objective{}})
{
    const auto strategy = make_strategy(setup);
    std::vector<ValueIndices> asked;
    std::vector<ValueIndices> flying;
    Random arrival(7);
    while (asked.size() < count) {
        for (const ValueIndices& config :
             strategy->ask(std::min(jobs - flying.size(), count - asked.size()))) {
            asked.push_back(config);
            flying.push_back(config);
        }
        if (flying.empty())
            break;
        std::swap(flying[arrival.below(flying.size())], flying.back());
        Outcome outcome = measure(flying.back());
        outcome.costs = costs_of(outcome, objectives);
        strategy->tell(flying.back(), outcome);
        flying.pop_back();
    }
    CHECK(std::set(asked.begin(), asked.end()).size() == asked.size());
    CHECK(
        std::ranges::all_of(asked, [&](const ValueIndices& config) { return setup.space.is_valid(config); }));
    return asked;
}

}  // namespace hone::detail
