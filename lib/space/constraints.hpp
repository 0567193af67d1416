#pragma once

#include <vector>

#include "space/expr/expression.hpp"
#include "space/space.hpp"

namespace hone::detail {

/// Constraints that together hold where `expression` is true, and not where it divides by zero. Its slots
/// must be among `parameters`. A conjunction is split, so that each part prunes as early as it can.
[[nodiscard]] std::vector<Constraint> constraints_of(const Expression& expression,
                                                     const std::vector<Parameter>& parameters);

}  // namespace hone::detail
