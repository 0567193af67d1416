#pragma once

#include <cstdint>
#include <string_view>

#include "base/array.hpp"
#include "hone/device.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// What a transform does to B. It mirrors kernels/expdist/expdist_points.cl.
enum class ExpDistMotion : std::uint8_t { stays, turns_scales, moves };

/// The overlap of a cloud A of m points with a cloud B of n.
struct ExpDistProblem {
    std::uint64_t m = 0, n = 0, dim = 2;
    bool is_normalised = false;
    Scalar scalar = Scalar::f64;
    bool has_covariances = false;        ///< B's scales are nine values a point
    std::uint64_t capacity = 1'000'000;  ///< the most partial sums that the tiled kernel may write

    // These two need no other build, so they are no variables of the campaign.
    ExpDistMotion motion = ExpDistMotion::stays;
    std::uint64_t transforms = 1;

    [[nodiscard]] Shape scale_a_shape() const;
    [[nodiscard]] Shape scale_b_shape() const;
    [[nodiscard]] Variables variables() const;

    /// Throws InputError.
    void check() const;

    bool operator==(const ExpDistProblem&) const = default;
};

/// A campaign's problem, which rotates the scales if they are 3D and not covariances. Throws InputError.
[[nodiscard]] ExpDistProblem expdist_problem_of(const Variables& variables);

/// Throws InputError on the first point whose variance is not positive. `scales` has a row for each point.
void check_expdist_scales(std::string_view name, const Array& scales);

}  // namespace hone::detail
