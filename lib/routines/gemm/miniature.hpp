#pragma once

#include "routines/gemm/config.hpp"

namespace hone::detail {

/// A dense product of about two tiles, and the configuration to run it with.
struct GemmMiniature {
    GemmProblem problem;
    GemmConfig config;
};

/// The smallest one that builds the same program as `problem` does, or the smallest of all if none does. Many
/// problems share one miniature.
[[nodiscard]] GemmMiniature gemm_miniature(const GemmProblem& problem, const GemmConfig& config,
                                           const Device& device);

}  // namespace hone::detail
