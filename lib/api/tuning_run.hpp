#pragma once

#include "base/stopwatch.hpp"
#include "evaluate/pool/device_set.hpp"
#include "hone/tune.hpp"
#include "plan/problem.hpp"

namespace hone::detail {

/// What to do with each problem.
struct Assignment {
    bool allows_several = true;                           ///< problems, or models of device
    const std::vector<Configuration>* configs = nullptr;  ///< evaluate these in place of searching
};

/// Tunes each problem of a campaign on each model of the device set. Every problem is checked before any
/// runs. `started` is when the caller began, which the first problem's wall time counts from.
[[nodiscard]] std::vector<Tuning> run_tuning(const Campaign& campaign, const TuneOptions& options,
                                             DeviceSet& device_set, const Assignment& assignment,
                                             const Stopwatch& started);

/// What `hone::run` does.
[[nodiscard]] Tuning run_one(const Campaign& campaign, const RunOptions& options, PoolSource& pools);

/// Throws InputError if the campaign can only be checked or replayed.
void require_runnable(const Campaign& campaign);

/// The chosen devices of this machine.
[[nodiscard]] PoolOptions pool_options_for(const Campaign& campaign, const TuneOptions& options,
                                           PoolSource& pools);

/// Throws InputError, placed at `origin`, on an unknown strategy or option.
void check_strategy(const SearchSettings& search, const Problem& problem, const Location& origin);

}  // namespace hone::detail
