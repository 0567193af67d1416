#pragma once

#include "routines/gemm/config.hpp"

namespace hone::detail {

struct EstimatedConfig {
    GemmConfig config;
    double cycles = 0;
};

/// The cycles that a GPU would take for one of many such products in a row. They serve to compare
/// configurations, and are no time. A configuration must have no obstacle, and another method than `vector`.
class GemmEstimator {
public:
    /// Both must outlive it.
    GemmEstimator(const GemmProblem& problem, const Device& device);

    [[nodiscard]] double cycles(const GemmConfig& config) const;

    /// The configuration with the split of k that has the fewest.
    [[nodiscard]] EstimatedConfig with_best_split(GemmConfig config) const;

private:
    const GemmProblem& problem_;
    const Device& device_;
    std::uint64_t units_;
};

}  // namespace hone::detail
