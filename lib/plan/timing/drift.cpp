#include "plan/timing/drift.hpp"

#include <cmath>
#include <utility>

#include "plan/timing/statistics.hpp"

namespace hone::detail {

std::optional<double> DriftWatch::add(std::span<const double> samples_ms)
{
    if (median(baseline_ms_) <= 0) {
        baseline_ms_.assign(samples_ms.begin(), samples_ms.end());
        return std::nullopt;
    }
    const double ratio = median(samples_ms) / median(baseline_ms_);
    const bool has_moved =
        std::abs(ratio - 1) > 0.05 && !median_interval(samples_ms).overlaps(median_interval(baseline_ms_));
    const int direction = !has_moved ? 0 : ratio > 1 ? 1 : -1;
    const bool is_repeated = std::exchange(last_direction_, direction) == direction;
    return has_moved && is_repeated ? std::optional(ratio) : std::nullopt;
}

}  // namespace hone::detail
