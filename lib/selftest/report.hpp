#pragma once

#include <span>

#include "base/json.hpp"
#include "selftest/selftest.hpp"

namespace hone::detail {

/// A line for each group and routine, the failures, and the verdict.
[[nodiscard]] std::string summarize_selftest(const Selftest& selftest);

/// Without the device.
[[nodiscard]] Json json_of(const Selftest& selftest);

/// A suite for each group on each device, and one for its routines.
[[nodiscard]] std::string junit_of(std::span<const Selftest> selftests);

}  // namespace hone::detail
