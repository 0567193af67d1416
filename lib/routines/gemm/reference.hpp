#pragma once

#include "base/array.hpp"
#include "plan/verify/tolerance.hpp"
#include "routines/gemm/problem.hpp"

namespace hone::detail {

/// The buffers of a problem, with each operand where the problem places it.
struct GemmInputs {
    const Array& a;
    const Array& b;
    const Array& c;  ///< not read if beta is 0
};

/// D without gaps, of shape (batch, m, n). Sums are in double, and in two doubles if the inputs are. The
/// result is rounded to double, except that int8 gives the exact integers, wrapped to 32 bits.
[[nodiscard]] Array gemm_reference(const GemmProblem& problem, const GemmInputs& inputs);

/// What rounding may cost a correct product of these inputs. It is nothing if they are so coarse that every
/// sum is exact.
[[nodiscard]] Tolerance gemm_tolerance(const GemmProblem& problem, const GemmInputs& inputs);

}  // namespace hone::detail
