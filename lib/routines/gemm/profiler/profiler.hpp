#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "routines/gemm/profiler/distribution.hpp"
#include "routines/gemm/profiler/providers.hpp"
#include "routines/gemm/profiler/rows.hpp"

namespace hone::detail {

enum class SaveWorkspace : std::uint8_t { never, incorrect, always };

struct ProfileSettings {
    std::optional<std::uint64_t> iterations;  ///< timed runs; without it, enough for a tenth of a second
    std::uint64_t seed = 1;
    Distribution a, b, c;
    bool verifies = true;
    SaveWorkspace save_workspace = SaveWorkspace::never;
    std::filesystem::path workspace;
};

/// Runs one problem on each provider in turn, on the same data, and reports each row as it is known. A
/// provider's failure is a row. Throws only if a workspace cannot be saved.
void profile_problem(const BlasProblem& problem, const Named<std::shared_ptr<Provider>>& providers,
                     const Device& device, const ProfileSettings& settings,
                     const std::function<void(const ProfileRow&)>& report);

}  // namespace hone::detail
