#pragma once

#include <array>
#include <cstddef>
#include <span>

// The inner loops of the Gaussian process. They use only + - * / on a fixed number of lanes, so they give the
// same bits whichever vector instructions the processor has.

namespace hone::detail {

inline constexpr std::size_t lane_count = 32;

/// One number for each of `lane_count` points.
struct alignas(32) Lanes : std::array<float, lane_count> {};

/// What a feature does to the covariance of two points. The gap between two of its values counts up to 1, so
/// whole numbers serve as unordered labels.
struct FeatureWeight {
    float distance = 0;  ///< times the squared gap, summed into the kernel's squared distance
    float trend = 0;     ///< times the product of the values: a straight-line effect
    float additive = 0;  ///< times 1 - gap: an effect of any shape that does not depend on other features
};

/// Sums of derivatives by each part of a FeatureWeight.
struct WeightDerivatives {
    Lanes distance;
    Lanes trend;
    Lanes additive;
};

enum class KernelShape { rbf, matern32, matern52 };

/// The covariance of some points with another, and the derivative of its kernel by the squared distance.
struct Covariances {
    Lanes value;
    Lanes slope;
};

/// `features` holds one Lanes for each feature.
void covariances(std::span<const Lanes> features, const float* point, std::span<const FeatureWeight> weights,
                 KernelShape shape, Covariances& result);

/// sum -= weights[0] * rows[0] + weights[1] * rows[1] + ..., then sum *= scale.
void eliminate(Lanes& sum, std::span<const Lanes> rows, const float* weights, float scale);

/// sum += the square of each row.
void add_squares(Lanes& sum, std::span<const Lanes> rows);

/// Adds `factor` times the derivatives of the covariances, whose `slope` is given, to each feature's `sums`.
void add_derivatives(std::span<const Lanes> features, const float* point, const Lanes& factor,
                     const Lanes& slope, std::span<WeightDerivatives> sums);

}  // namespace hone::detail
