#pragma once

#include <functional>
#include <memory>

#include "plan/evaluator.hpp"
#include "plan/problem.hpp"

namespace hone::detail {

/// Builds and checks the default configuration, without timing it. Throws Abandoned once it is cancelled, and
/// what Evaluator::wait does.
[[nodiscard]] Outcome check_default(const std::shared_ptr<const Problem>& problem,
                                    const MeasureSettings& settings, Evaluator& evaluator,
                                    const std::function<bool()>& is_cancelled);

}  // namespace hone::detail
