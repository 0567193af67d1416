#include "plan/timing/stop_rule.hpp"

#include <algorithm>
#include <cmath>

#include "plan/timing/statistics.hpp"

namespace hone::detail {
namespace {

/// Noise only ever adds time, so the fastest sample is the candidate's best case. One sample may be a stall,
/// so a short one is never trusted alone.
bool is_hopeless(std::span<const double> samples_ms, double time_to_beat_ms, double checked_run_ms)
{
    const double fastest = *std::min_element(samples_ms.begin(), samples_ms.end());
    const bool is_confirmed = std::abs(checked_run_ms - fastest) < 0.01 * fastest;
    if (is_confirmed && fastest > 1.05 * time_to_beat_ms + 0.02)
        return true;
    if (samples_ms.size() == 1)
        return fastest > 2 * time_to_beat_ms + 10;
    return fastest > (samples_ms.size() == 2 ? 1.5 : 1.2) * time_to_beat_ms + 0.02;
}

}  // namespace

bool should_stop(std::span<const double> samples_ms, double elapsed_ms, const StopRule& rule)
{
    const auto count = static_cast<int>(samples_ms.size());
    if (count == 0)
        return false;
    if (count >= rule.max_samples || (rule.time_to_beat_ms && is_hopeless(samples_ms, *rule.time_to_beat_ms,
                                                                          rule.checked_run_ms.value_or(0))))
        return true;
    if (count < rule.min_samples)
        return false;
    const Interval interval = median_interval(samples_ms);
    return elapsed_ms >= rule.max_time_ms ||
           interval.high - interval.low <= 2 * rule.relative_error * median(samples_ms);
}

bool is_race_over(int rounds, double elapsed_ms)
{
    // Six rounds give a true 95% interval. Only a very slow kernel settles for three.
    return rounds >= 101 || (rounds >= 9 && elapsed_ms >= 500) || (rounds >= 6 && elapsed_ms >= 5'000) ||
           (rounds >= 3 && elapsed_ms >= 30'000);
}

bool is_too_short_to_time(double time_ms, double timer_resolution_ns)
{
    constexpr double empty_kernel_ms = 0.01;
    return time_ms < std::max(empty_kernel_ms, 10 * timer_resolution_ns / 1e6);
}

}  // namespace hone::detail
