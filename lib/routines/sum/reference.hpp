#pragma once

#include "routines/sum/problem.hpp"

namespace hone::detail {

/// The exact sum as a pair of doubles. `y` is read only for a dot product.
[[nodiscard]] Array sum_reference(const SumProblem& problem, const Array& x, const Array& y);

/// The sum of the magnitudes of the finite terms, which error bounds are shares of.
[[nodiscard]] double sum_of_magnitudes(const SumProblem& problem, const Array& x, const Array& y);

}  // namespace hone::detail
