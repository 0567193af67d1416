#pragma once

#include "plan/routine.hpp"
#include "routines/fft/problem.hpp"

namespace hone::detail {

/// The problem itself, whose programs depend on its shape, or a smaller one if a run of it would not be quick
/// or would take much of the device's memory. The batch shrinks first.
[[nodiscard]] FftProblem fft_miniature(FftProblem problem, const Device& device);

/// For a plan of a problem too large to transform on the host: short runs of random elements among zeros,
/// whose transform at the same places is a short sum.
[[nodiscard]] KnownAnswer sparse_fft_answer(const FftProblem& problem, Plan plan);

}  // namespace hone::detail
