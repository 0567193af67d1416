#pragma once

#include <filesystem>
#include <string>

#include "plan/evaluator.hpp"
#include "plan/problem.hpp"

namespace hone::detail {

[[nodiscard]] inline KeepArrays arrays_to_keep(const std::filesystem::path& workspace)
{
    return workspace.empty() ? KeepArrays::never : KeepArrays::incorrect;
}

/// Writes a wrong result's inputs, outputs and reference as .npy files, in a folder of its own under
/// `workspace`. Returns a sentence for the user: a workspace that cannot be written does not end a search.
[[nodiscard]] std::string save_workspace(const std::filesystem::path& workspace, const Problem& problem,
                                         const ValueIndices& config, const SharedWorkload& workload,
                                         const JobResult& job_result);

}  // namespace hone::detail
