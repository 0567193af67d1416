#pragma once

#include <string>
#include <vector>

#include "campaign/context.hpp"
#include "plan/outcome.hpp"

namespace hone::detail {

/// A campaign's `metrics` and `objective`.
struct Scoring {
    struct Metric {
        Expression expression;
        std::function<double(const Configuration&)> function;  ///< in place of the expression
    };

    Named<Metric> metrics;
    std::vector<Objective> objectives{Objective{}};

    /// Leaves out a metric that has no finite value.
    [[nodiscard]] Metrics evaluate(Configuration values, double time_ms, const Metrics& observed) const;

    /// Fails on a metric that could never be a number for this configuration.
    void check(Configuration values) const;
};

/// `observed` names the values, besides `time`, that this campaign's results will have.
[[nodiscard]] Scoring read_scoring(const CampaignSpec& campaign, Context& context,
                                   const std::vector<std::string>& observed);

}  // namespace hone::detail
