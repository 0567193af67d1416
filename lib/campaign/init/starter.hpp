#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "campaign/init/survey.hpp"

namespace hone::detail {

struct StarterRequest {
    std::vector<std::filesystem::path> sources;  ///< built as one, in this order
    std::filesystem::path folder;                ///< where the campaign will be; empty for the current one
    std::string kernel;                          ///< empty for the first
    AskCompiler ask;                             ///< without it, all is guessed from the text
};

/// A commented campaign for a kernel, from its signature and the macros that it leaves open.
/// Throws InputError if there is no such kernel.
[[nodiscard]] std::string starter_campaign(const StarterRequest& request);

}  // namespace hone::detail
