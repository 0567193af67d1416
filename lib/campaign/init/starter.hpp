#pragma once

#include <filesystem>
#include <string>

namespace hone::detail {

struct StarterRequest {
    std::filesystem::path source;
    std::filesystem::path folder;  ///< where the campaign will be; empty for the current one
    std::string kernel;            ///< empty for the source's first
};

/// A commented campaign for a kernel, guessed from its signature and the macros that it leaves open.
/// Throws InputError if there is no such kernel.
[[nodiscard]] std::string starter_campaign(const StarterRequest& request);

}  // namespace hone::detail
