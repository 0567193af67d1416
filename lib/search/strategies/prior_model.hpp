#pragma once

#include <unordered_map>
#include <vector>

#include "search/strategies/features.hpp"
#include "search/strategies/strategy.hpp"

namespace hone::detail {

/// How good a prior says that a configuration is: what it measured, or else what its results suggest.
class PriorModel {
public:
    /// The prior needs at least one success.
    PriorModel(const Prior& prior, const Space& space, const Features& features, Random& random);

    /// From 0 to 1, which is the prior's best. `point` is the configuration's features.
    [[nodiscard]] float merit(const ValueIndices& config, const FeaturePoint& point) const;

    /// Its best configurations, the best first.
    [[nodiscard]] const std::vector<ValueIndices>& favourites() const { return favourites_; }

    /// The best of each of its good regions.
    [[nodiscard]] const std::vector<ValueIndices>& peaks() const { return peaks_; }

private:
    std::unordered_map<ValueIndices, float, ValueIndicesHash> measured_;
    std::vector<ValueIndices> favourites_;
    std::vector<ValueIndices> peaks_;
    GaussianProcess model_;
    float mean_ = 0;
    float deviation_ = 1;
};

}  // namespace hone::detail
