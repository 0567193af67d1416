#pragma once

#include <optional>

#include "hone/expdist.hpp"
#include "routines/expdist/problem.hpp"

namespace hone::detail {

/// One of the four arrays of a call.
struct ExpDistInput {
    const char* name;   ///< in the plan
    const char* title;  ///< in a message
    PointCloud::Values values;
    Shape shape;
    bool holds_scales = false;
    std::optional<Array> copy{};  ///< of values on the host, in the device's type
};

/// What a call's options and clouds come to.
struct ExpDistCall {
    ExpDistProblem problem;              ///< for one of the transforms
    std::array<ExpDistInput, 4> inputs;  ///< in the order of the plan's arguments
};

/// What all calls with these options have in common. Throws InputError.
[[nodiscard]] ExpDistProblem expdist_problem_with(const ExpDistOptions& options);

/// Checks all that can be checked without the device, and copies values that are on the host. `problem` has
/// all but what the clouds tell. Throws InputError.
[[nodiscard]] ExpDistCall read_expdist_call(cl_command_queue queue, ExpDistProblem problem,
                                            const PointCloud& a, const PointCloud& b,
                                            std::span<const RigidTransform> transforms);

/// The content of a plan's "rotation".
[[nodiscard]] Bytes expdist_transform_bytes(std::span<const RigidTransform> transforms, Scalar scalar);

}  // namespace hone::detail
