#pragma once

#include "routines/fft/layout.hpp"
#include "runtime/dispatch_request.hpp"

namespace hone::detail {

/// For an application's arrays. Throws InputError if `forced` names a parameter that the FFT lacks.
[[nodiscard]] DispatchRequest fft_request(const FftProblem& problem, const FftLayouts& layouts,
                                          const Device& device, const Configuration& forced);

}  // namespace hone::detail
