#pragma once

#include "routines/gemm/config.hpp"

namespace hone::detail {

/// Such a product would not repay the padded and expanded copy of B that tensor cores need.
[[nodiscard]] bool is_thin_and_complex(const GemmProblem& problem);

/// Whether the method is worth taking on this device without having been timed there.
[[nodiscard]] bool is_safe_guess(GemmMethod method, const GemmProblem& problem, const Device& device);

/// A configuration of the searched space for a size that was never tuned; one of `methods`, if any can run
/// there.
[[nodiscard]] GemmConfig default_gemm_config(const GemmProblem& problem, const Device& device,
                                             std::initializer_list<GemmMethod> methods = {});

}  // namespace hone::detail
