#pragma once

#include "hone/fft.hpp"
#include "routines/fft/layout.hpp"

namespace hone::detail {

/// A call's arrays, with their axes in the order of y's memory, the slowest first.
struct FftCall {
    FftProblem problem;
    FftLayouts layouts;
};

/// The forward problem that an Fft's options describe. Throws InputError on a bad one.
[[nodiscard]] FftProblem fft_problem_of(const FftOptions& options);

/// Throws InputError unless the arrays fit each other, the options and their buffers.
[[nodiscard]] FftCall read_fft_call(cl_context context, const Tensor& x, const Tensor& y,
                                    const FftOptions& options);

}  // namespace hone::detail
