#pragma once

#include <cstdint>
#include <vector>

#include "base/array.hpp"
#include "hone/device.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// Kernels count elements in 32 bits.
inline constexpr std::uint64_t max_fft_elements = std::uint64_t{1} << 31;

/// Larger prime factors go through Bluestein's method.
inline constexpr std::uint64_t largest_direct_prime = 31;

/// An axis to transform, in an array that is seen as [outer][length][inner].
struct FftAxis {
    std::uint64_t length = 1;
    std::uint64_t inner = 1;

    bool operator==(const FftAxis&) const = default;
};

struct FftProblem {
    Shape shape;
    std::vector<std::size_t> axes;  ///< ascending
    bool is_inverse = false;
    bool is_double = false;

    [[nodiscard]] DataType type() const { return {is_double ? Scalar::f64 : Scalar::f32, 2}; }
    [[nodiscard]] std::uint64_t elements() const { return element_count(shape); }

    /// The axes longer than 1, the last one first.
    [[nodiscard]] std::vector<FftAxis> long_axes() const;
    /// The product of their lengths, which an inverse divides by.
    [[nodiscard]] std::uint64_t transform_size() const;

    /// The bound on ‖result - exact‖ / ‖exact‖.
    [[nodiscard]] double error_bound() const;
};

/// Reads the variables of configs/fft.yaml. Throws InputError on a bad value.
[[nodiscard]] FftProblem fft_problem_of(const Variables& variables);

/// Ascending, with repeats. Empty for 1.
[[nodiscard]] std::vector<std::uint64_t> prime_factors(std::uint64_t number);

[[nodiscard]] bool needs_bluestein(std::uint64_t length);

}  // namespace hone::detail
