#pragma once

#include "evaluate/mpi/messages.hpp"

namespace hone::detail {

struct Division {
    std::vector<RankShare> shares;  ///< for the ranks that have the model, in order
    std::vector<std::string> notices;
};

/// Deals out each host's devices of one model, and its cores and memory, among the ranks on it.
/// `profiles` is by rank. `job_name` tells this job's lock files from another's.
[[nodiscard]] Division divide(const std::vector<RankProfile>& profiles, const Device& model,
                              const std::string& job_name);

}  // namespace hone::detail
