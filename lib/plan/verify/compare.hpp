#pragma once

#include <span>
#include <string>

#include "base/array.hpp"
#include "plan/verify/tolerance.hpp"

namespace hone::detail {

/// What the reference of one output demands, with every default filled in.
struct Acceptance {
    double rtol = 0;
    double atol = 0;
    double max_ulp = 0;
    double norm_rtol = 0;  ///< infinite if there is no such bound
    double largest = 0;    ///< the reference's largest finite magnitude
    double norm = 0;       ///< of its finite values, in units of `largest` so that no square overflows
    bool is_pair = false;  ///< if so, all of these are of the pairs' sums
};

/// Whether this scalar is the fourth of a vector of three.
[[nodiscard]] inline bool is_padding(const Array& array, std::size_t index)
{
    return array.type.lanes == 3 && index % 4 == 3;
}

/// The median of the finite magnitudes that are not zero, from a few thousand of them.
[[nodiscard]] double typical_magnitude(const Array& array);

/// With no tolerance given, integers must be exact. Floats get an rtol for their type, and an atol of that
/// rtol times the reference's median magnitude, which forgives cancellation without hiding small values.
[[nodiscard]] Acceptance make_acceptance(const Tolerance& tolerance, Scalar output, const Array& expected);

/// The worst errors of an output.
struct Errors {
    double absolute = 0;
    double relative = 0;  ///< where the reference is not zero
    double ulp = 0;       ///< from the reference rounded to the output's type
    double norm = 0;
};

[[nodiscard]] Errors worst_of(const Errors& left, const Errors& right);

struct OutputComparison {
    Errors errors;
    std::string mismatch;  ///< empty if it passed; else the count and the worst element
};

/// An output as it was read back.
struct Output {
    Scalar scalar;
    std::span<const std::byte> bytes;   ///< as many scalars as the reference has
    std::span<const std::byte> poison;  ///< the scalar that filled it beforehand, if any
};

[[nodiscard]] OutputComparison compare(const Output& output, const Array& expected,
                                       const Acceptance& acceptance);

/// How many values of its type lie from one value to the other; infinite if either is NaN.
[[nodiscard]] double ulp_distance(Scalar scalar, double from, double to);

}  // namespace hone::detail
