#pragma once

#include "base/random.hpp"
#include "routines/sum/problem.hpp"

namespace hone::detail {

/// Random terms of many sizes. In x a few are so large that an uncompensated sum loses most of the rest, but
/// not so large that a missing term would hide within the tolerance.
[[nodiscard]] Array make_sum_input(const SumProblem& problem, bool is_x, Random random);

/// The exact sum as a pair of doubles. `y` is read only for a dot product.
[[nodiscard]] Array sum_reference(const SumProblem& problem, const Array& x, const Array& y);

/// The sum of the magnitudes of the finite terms, which error bounds are shares of.
[[nodiscard]] double sum_of_magnitudes(const SumProblem& problem, const Array& x, const Array& y);

}  // namespace hone::detail
