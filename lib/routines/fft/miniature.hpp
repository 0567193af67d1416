#pragma once

#include "plan/routine.hpp"
#include "routines/fft/layout.hpp"

namespace hone::detail {

/// The most elements that an array of a check may span, so that it is quick and takes little of the device's
/// memory.
[[nodiscard]] std::uint64_t max_checked_elements(const FftProblem& problem, const Device& device);

/// The problem itself, whose programs depend on its shape, or a smaller one if it has more elements than
/// that. The batch shrinks first.
[[nodiscard]] FftProblem fft_miniature(FftProblem problem, const Device& device);

/// For a plan of a problem too large to transform on the host: short runs of random elements among zeros,
/// whose transform at places in the same lines is a short sum. No two elements of x may share an address.
[[nodiscard]] KnownAnswer sparse_fft_answer(const FftProblem& problem, const FftLayouts& layouts, Plan plan);

}  // namespace hone::detail
