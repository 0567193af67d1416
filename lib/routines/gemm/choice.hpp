#pragma once

#include <span>
#include <vector>

#include "hone/choice.hpp"
#include "results/store/winner.hpp"
#include "routines/gemm/problem.hpp"

namespace hone::detail {

[[nodiscard]] ProblemInfo gemm_info(const GemmProblem& problem, const Device& device);

/// What to try for a product, the most fitting first: a few stored winners that can run it, then the default.
[[nodiscard]] std::vector<Choice> gemm_choices(const GemmProblem& problem, const Device& device,
                                               std::span<const Winner> winners);

}  // namespace hone::detail
