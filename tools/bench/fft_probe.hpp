#pragma once

#include <vector>

#include "routines/fft/problem.hpp"

namespace hone::detail {

/// Freivalds' check of every element of an unscaled transform in single precision: a sum over the spectrum
/// with random weights equals one over the signal, with those weights' transforms.
class SpectrumProbe {
public:
    /// An inverse must be given the spectrum of a real signal, if it gives one.
    explicit SpectrumProbe(const FftProblem& problem);

    /// An estimate of the relative error in the norm.
    [[nodiscard]] double error(const float* x, const float* y) const;

private:
    FftProblem problem_;
    std::vector<Array> of_spectrum_, of_signal_;  ///< the weights along each axis
};

}  // namespace hone::detail
