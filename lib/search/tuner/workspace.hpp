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

/// Makes the folder, and writes each array as NAME`suffix`.npy. Throws InputError or MachineError.
void save_arrays(const std::filesystem::path& folder, const Named<Array>& arrays,
                 std::string_view suffix = {});

/// Writes a wrong result's inputs, outputs and reference as .npy files, in a folder of its own under
/// `workspace`. Returns a sentence for the user: a workspace that cannot be written does not end a search.
[[nodiscard]] std::string save_workspace(const std::filesystem::path& workspace, const Problem& problem,
                                         const ValueIndices& config, const SharedWorkload& workload,
                                         const JobResult& job_result);

}  // namespace hone::detail
