#pragma once

#include "base/array.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// The sum of n terms: the elements of x, or their products with those of y.
struct SumProblem {
    bool is_dot = false;
    std::uint64_t n = 0;
    Scalar scalar = Scalar::f32;
    /// The error that the user allows, as a share of the sum of the terms' magnitudes.
    double max_error = 0;

    [[nodiscard]] Variables variables() const
    {
        return {
            {"n", n}, {"precision", scalar == Scalar::f32 ? "single" : "double"}, {"max_error", max_error}};
    }

    /// u: the most that one rounding changes a number, as a share of it.
    [[nodiscard]] double roundoff() const { return scalar == Scalar::f32 ? 0x1p-24 : 0x1p-53; }

    bool operator==(const SumProblem&) const = default;
};

}  // namespace hone::detail
