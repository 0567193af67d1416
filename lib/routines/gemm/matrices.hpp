#pragma once

#include <array>

#include "hone/gemm.hpp"
#include "routines/gemm/problem.hpp"

namespace hone::detail {

/// An application's product, in the row-major form that plans take.
struct GemmCall {
    GemmProblem problem;
    std::array<cl_mem, 4> buffers{};  ///< of A, B, C and D

    [[nodiscard]] bool is_empty() const { return problem.m == 0 || problem.n == 0 || problem.batch == 0; }
};

/// Throws InputError unless the matrices fit each other and their buffers, and those belong to `context`.
[[nodiscard]] GemmCall read_gemm_call(cl_context context, const Matrix& a, const Matrix& b, const Matrix& d,
                                      const GemmOptions& options);

}  // namespace hone::detail
