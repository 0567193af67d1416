#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/array.hpp"
#include "hone/device.hpp"
#include "hone/fft.hpp"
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
    Shape shape;                    ///< of the signal
    std::vector<std::size_t> axes;  ///< ascending
    bool is_inverse = false;
    bool is_double = false;
    std::optional<std::size_t> real_axis{};  ///< if the signal is real, the axis that its spectrum halves
    FftNorm norm = FftNorm::backward;

    /// Of the spectrum.
    [[nodiscard]] DataType type() const { return {is_double ? Scalar::f64 : Scalar::f32, 2}; }
    [[nodiscard]] DataType signal_type() const { return real_axis ? DataType{type().scalar} : type(); }
    [[nodiscard]] DataType x_type() const { return is_inverse ? type() : signal_type(); }
    [[nodiscard]] DataType y_type() const { return is_inverse ? signal_type() : type(); }

    [[nodiscard]] Shape spectrum_shape() const;
    [[nodiscard]] Shape x_shape() const { return is_inverse ? spectrum_shape() : shape; }
    [[nodiscard]] Shape y_shape() const { return is_inverse ? shape : spectrum_shape(); }
    [[nodiscard]] std::uint64_t elements() const { return element_count(shape); }

    /// The axes longer than 1, the last one first.
    [[nodiscard]] std::vector<FftAxis> long_axes() const;
    /// The product of their lengths.
    [[nodiscard]] std::uint64_t transform_size() const;
    /// What the sums are multiplied by.
    [[nodiscard]] long double scale() const;

    /// The bound on ‖result - exact‖ / ‖exact‖.
    [[nodiscard]] double error_bound() const;

    /// Those of configs/fft.yaml.
    [[nodiscard]] Variables variables() const;
};

/// Reads the variables of configs/fft.yaml, of which older results lack `real` and `norm`. Throws InputError
/// on a bad value.
[[nodiscard]] FftProblem fft_problem_of(const Variables& variables);

/// Ascending, with repeats. Empty for 1.
[[nodiscard]] std::vector<std::uint64_t> prime_factors(std::uint64_t number);

[[nodiscard]] bool needs_bluestein(std::uint64_t length);

}  // namespace hone::detail
