#pragma once

#include "plan/verify/compare.hpp"

// Outputs in which each two scalars stand for their sum. `compare` and `make_acceptance` lead here.

namespace hone::detail {

/// The bits in a significand of this floating-point type: 24 for float.
[[nodiscard]] int significand_bits(Scalar scalar);

/// The sum of each pair, rounded to a double.
[[nodiscard]] Array sums_of_pairs(const Array& pairs);

/// An ULP here is that of a number with twice the bits of the output's type.
[[nodiscard]] OutputComparison compare_pairs(const Output& output, const Array& expected,
                                             const Acceptance& acceptance);

}  // namespace hone::detail
