#pragma once

#include <deque>

#include "plan/outcome.hpp"
#include "search/strategies/gaussian_process.hpp"

namespace hone::detail {

/// Learns from the latest results how long a configuration takes to evaluate.
class EffortModel {
public:
    explicit EffortModel(std::vector<FeatureWeight> weights);

    void add(FeaturePoint point, const PhaseTimes& spent);

    /// Builds run `in_flight` at a time, and the device's work one at a time.
    void fit(std::size_t in_flight);

    /// Its time over the typical one, as of the last fit. Features past the weights are ignored.
    [[nodiscard]] double relative_effort(const FeaturePoint& point) const;

private:
    std::deque<std::pair<FeaturePoint, PhaseTimes>> results_;
    GaussianProcess model_;
};

}  // namespace hone::detail
