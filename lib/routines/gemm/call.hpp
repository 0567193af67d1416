#pragma once

#include "hone/gemm.hpp"

namespace hone::detail {

/// As `gemm` with nothing forced, but no known answer is checked: for a caller who wants to see a wrong
/// result.
void unchecked_gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
                    const GemmOptions& options);

}  // namespace hone::detail
