#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "hone/choice.hpp"
#include "routines/gemm_problem.hpp"
#include "store/winner.hpp"

namespace hone::detail {

/// The winners files of configs/, embedded at build time.
[[nodiscard]] const Named<std::string_view>& shipped_files();

/// What to try for a product, the most fitting first: a few stored winners that can run it, then the default.
[[nodiscard]] std::vector<Choice> gemm_choices(const GemmProblem& problem, const Device& device,
                                               std::span<const Winner> winners);

}  // namespace hone::detail
