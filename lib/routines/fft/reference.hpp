#pragma once

#include <complex>
#include <span>

#include "routines/fft/problem.hpp"

namespace hone::detail {

/// exp(-2 pi i power / order), to the precision of a long double.
[[nodiscard]] std::complex<long double> root_of_unity(std::uint64_t power, std::uint64_t order);

/// Bluestein's exp(-pi i place^2 / length), whose exponent is reduced in integers.
[[nodiscard]] std::complex<long double> chirp_at(std::uint64_t place, std::uint64_t length);

/// That, at each place.
[[nodiscard]] std::vector<std::complex<long double>> chirp_of(std::uint64_t length);

/// What Bluestein's method multiplies a spectrum by, in a convolution of `padded` elements: at least
/// 2 length - 2, with no prime factor above `largest_direct_prime`. It includes the inverse's 1 / padded.
[[nodiscard]] Array chirp_spectrum(std::span<const std::complex<long double>> chirp, std::uint64_t padded,
                                   DataType type);

/// The problem's result for `x`, in O(n log n). It is computed in double for single
/// precision and in long double for double, and returned in double.
[[nodiscard]] Array fft_reference(const FftProblem& problem, const Array& x);

}  // namespace hone::detail
