#pragma once

#include <span>

namespace hone::detail {

struct Interval {
    double low = 0;
    double high = 0;

    [[nodiscard]] bool overlaps(const Interval& other) const
    {
        return low <= other.high && other.low <= high;
    }
};

/// 0 for no values.
[[nodiscard]] double median(std::span<const double> values);

/// The mean of the middle half. It ignores stalls as a median does, and sees between a coarse timer's ticks.
[[nodiscard]] double interquartile_mean(std::span<const double> values);

/// A 95% interval for the median, from order statistics, so it assumes no distribution. Fewer than six values
/// cannot reach 95%, and give their whole range.
[[nodiscard]] Interval median_interval(std::span<const double> values);

}  // namespace hone::detail
