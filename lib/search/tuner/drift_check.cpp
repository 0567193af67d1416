#include "search/tuner/drift_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace hone::detail {

std::optional<ValueIndices> DriftCheck::take_turn(double now_ms, const Trial* best)
{
    if (now_ms < due_ms_ || best == nullptr)
        return std::nullopt;
    if (!config_)
        config_ = best->config;
    due_ms_ = std::numeric_limits<double>::infinity();
    is_in_flight_ = true;
    return config_;
}

std::optional<std::string> DriftCheck::observe(double now_ms, const JobResult& job_result)
{
    is_in_flight_ = false;
    const Outcome& outcome = job_result.outcomes[0];
    if (!outcome.is_ok()) {
        *this = DriftCheck(period_ms_);
        return std::nullopt;
    }
    if (const auto ratio = watches_[job_result.device_index].add(outcome.samples_ms)) {
        return fmt::format(
            "the device drifts: a control configuration now runs {:.0f}% {} than at the start, so "
            "early and late times differ; the final race is not affected",
            std::abs(*ratio - 1) * 100, *ratio > 1 ? "slower" : "faster");
    }
    // The watch takes at most a thirtieth of the device's time.
    due_ms_ = now_ms + std::max(period_ms_, 30 * (outcome.spent.verify_ms + outcome.spent.measure_ms));
    return std::nullopt;
}

}  // namespace hone::detail
