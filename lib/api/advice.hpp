#pragma once

#include <string>

#include "hone/result.hpp"
#include "plan/problem.hpp"

namespace hone::detail {

/// What to change in a program that launches the default configuration, so that it launches the winner. Empty
/// if there is no winner.
[[nodiscard]] std::string advise(const Problem& problem, const Tuning& tuning);

}  // namespace hone::detail
