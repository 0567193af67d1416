#pragma once

#include <functional>

#include "hone/tune.hpp"

namespace hone::cli {

/// Calls `run`, unless a launcher started `hone tune` as several ranks. Then only rank 0 does, so that even a
/// wrong flag is reported once; the others work for it, and end with its status.
[[nodiscard]] int run_on_rank_zero(int argc, char** argv, const std::function<int()>& run);

/// `tune_all`, on the devices of every rank if there are several.
std::vector<Tuning> tune_on_ranks(const Campaign& campaign, const TuneOptions& options);

}  // namespace hone::cli
