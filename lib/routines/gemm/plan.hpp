#pragma once

#include "plan/plan.hpp"
#include "routines/gemm/config.hpp"

namespace hone::detail {

/// The first arguments of every GEMM plan. Any others are values and scratch memory.
enum GemmArgument : std::uint8_t { gemm_a, gemm_b, gemm_c, gemm_d, gemm_alpha, gemm_beta };

/// For a problem with no side of 0 but k, and a tuning without obstacle. Operands have the shapes of a dense
/// problem. Throws InputError if a launch would have more work-items than a kernel can count.
[[nodiscard]] Plan gemm_plan(const GemmProblem& problem, const GemmConfig& config, const Device& device);

/// Alpha or beta, as the kernels take it.
[[nodiscard]] Bytes gemm_factor(std::complex<double> factor, DataType type);

}  // namespace hone::detail
