#pragma once

#include "hone/device.hpp"
#include "plan/plan.hpp"
#include "routines/sum/problem.hpp"

namespace hone::detail {

/// In the order of METHOD in kernels/sum/sum.cl.
enum class SumMethod : std::uint8_t { naive, pairwise, kahan, double_word };

[[nodiscard]] const Value::List& sum_method_names();

/// A configuration of `sum` or `dot`. kernels/sum/sum.cl explains the fields.
struct SumConfig {
    SumMethod method = SumMethod::double_word;
    std::uint64_t group_size = 1;
    std::uint64_t width = 2;
    std::uint64_t unroll = 1;
    std::uint64_t steps = 1;  ///< the most tiles that a group adds
    bool interleave = false;
    bool aligned = false;

    /// `values` must be in the routine's space.
    [[nodiscard]] static SumConfig of(const Configuration& values);
    [[nodiscard]] Configuration values() const;
};

/// The first arguments of every plan. A sum has a `y` too, but it is a value that no kernel is given.
enum SumArgument : std::uint8_t { sum_x, sum_y, sum_result, sum_x_offset, sum_y_offset, sum_result_offset };

[[nodiscard]] Plan sum_plan(const SumProblem& problem, const SumConfig& config, const Device& device);

/// The most that any input can make the error, as a share of the sum of the terms' magnitudes, if nothing
/// overflows or underflows. `chain` is `steps` times `unroll`: the terms that one lane adds.
[[nodiscard]] double sum_error_bound(const SumProblem& problem, SumMethod method, std::uint64_t chain);

}  // namespace hone::detail
