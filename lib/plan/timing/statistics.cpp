#include "plan/timing/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace hone::detail {
namespace {

std::vector<double> sorted_copy(std::span<const double> values)
{
    std::vector<double> sorted(values.begin(), values.end());
    std::sort(sorted.begin(), sorted.end());
    return sorted;
}

/// How many values can go from each end while the rest still holds the median 95% of the time.
std::size_t spare_at_each_end(std::size_t count)
{
    const auto n = static_cast<double>(count);
    double log_term = -n * std::numbers::ln2;
    double tail = std::exp(log_term);
    std::size_t spare = 0;
    for (; spare < count / 2; ++spare) {
        const auto k = static_cast<double>(spare);
        log_term += std::log((n - k) / (k + 1));
        tail += std::exp(log_term);
        if (tail > 0.025)
            break;
    }
    return spare;
}

}  // namespace

double quantile(std::span<const double> values, double fraction)
{
    if (values.empty())
        return 0;
    const auto sorted = sorted_copy(values);
    const double place = std::clamp(fraction, 0.0, 1.0) * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                     place - std::floor(place));
}

double median(std::span<const double> values)
{
    return quantile(values, 0.5);
}

Interval median_interval(std::span<const double> values)
{
    if (values.empty())
        return {};
    const auto sorted = sorted_copy(values);
    const std::size_t spare = spare_at_each_end(sorted.size());
    return {sorted[spare], sorted[sorted.size() - 1 - spare]};
}

}  // namespace hone::detail
