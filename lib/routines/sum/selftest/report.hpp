#pragma once

#include <span>

#include "base/json.hpp"
#include "routines/sum/selftest/selftest.hpp"

namespace hone::detail {

/// A line for each group, the failures, and the verdict.
[[nodiscard]] std::string summarize_selftest(const Selftest& selftest);

/// Without the device.
[[nodiscard]] Json json_of(const Selftest& selftest);

/// A suite for each group on each device.
[[nodiscard]] std::string junit_of(std::span<const Selftest> selftests);

}  // namespace hone::detail
