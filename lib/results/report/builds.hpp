#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/store/winner.hpp"

namespace hone::detail {

/// For each launch of a plan, as JSON: the kernel's name, source and options, and its sizes.
[[nodiscard]] std::string format_build_json(const Plan& plan);

/// What a winner was built with, besides a -D flag for each parameter. Without its plan, only whether there
/// is anything can be told. Nothing if those flags are enough.
[[nodiscard]] std::optional<std::string> missing_from_defines(const Winner& winner,
                                                              const std::optional<Plan>& plan);

}  // namespace hone::detail
