#include "plan/timing/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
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

double median(std::span<const double> values)
{
    const auto sorted = sorted_copy(values);
    return sorted.empty() ? 0 : std::lerp(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2], 0.5);
}

double interquartile_mean(std::span<const double> values)
{
    const auto sorted = sorted_copy(values);
    const std::ptrdiff_t quarter = std::ssize(sorted) / 4;
    return std::accumulate(sorted.begin() + quarter, sorted.end() - quarter, 0.0) /
           static_cast<double>(std::ssize(sorted) - 2 * quarter);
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
