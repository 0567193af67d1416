#pragma once

#include "hone/named.hpp"
#include "routines/expdist/problem.hpp"

namespace hone::detail {

/// The cost of the campaign's arrays by the plain formula, in long double and on every core. Without a
/// "rotation", the scales stay as they are. Throws InputError on a variance that is not positive.
[[nodiscard]] double expdist_reference(const ExpDistProblem& problem, const Named<Array>& inputs);

}  // namespace hone::detail
