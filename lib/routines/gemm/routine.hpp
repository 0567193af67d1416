#pragma once

#include "routines/gemm/problem.hpp"
#include "runtime/dispatcher.hpp"

namespace hone::detail {

/// Variables cannot say where a caller's matrices lie in their buffers, but `problem` does.
[[nodiscard]] DispatchRequest gemm_request(const GemmProblem& problem, const Device& device);

}  // namespace hone::detail
