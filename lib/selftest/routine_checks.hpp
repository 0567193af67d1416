#pragma once

#include "selftest/selftest.hpp"

namespace hone::detail {

/// For each of RoutineKind::selftests, checks the configuration that a call with no database would take
/// first. It stops early if it is cancelled.
[[nodiscard]] std::vector<RoutineResult> check_routines(Evaluator& evaluator, const Device& device,
                                                        const SelftestOptions& options);

}  // namespace hone::detail
