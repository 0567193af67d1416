#pragma once

#include <functional>
#include <span>

#include "plan/plan.hpp"
#include "routines/gemm/config.hpp"

namespace hone::detail {

/// The first arguments of every GEMM plan. Any others are values and scratch memory.
enum GemmArgument : std::uint8_t { gemm_a, gemm_b, gemm_c, gemm_d, gemm_alpha, gemm_beta };

/// For a problem with no side of 0 but k, and a tuning without obstacle. Operands have the shapes of a dense
/// problem. Throws InputError if a launch would have more work-items than a kernel can count.
[[nodiscard]] Plan gemm_plan(const GemmProblem& problem, const GemmConfig& config, const Device& device);

/// An offset at which every plan is the same as at this one, but for the values that `move_operands` changes.
[[nodiscard]] std::uint64_t offset_class(std::uint64_t offset);

/// For a plan that was made with the `offset_class` of each operand: calls `set` with the index and the new
/// bytes of each value that tells where the operands of `problem` start.
void move_operands(const Plan& plan, const GemmProblem& problem,
                   const std::function<void(std::size_t, std::span<const std::byte>)>& set);

/// Alpha or beta, as the kernels take it.
[[nodiscard]] Bytes gemm_factor(std::complex<double> factor, DataType type);

}  // namespace hone::detail
