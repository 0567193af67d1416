#include "plan/timing/stop_rule.hpp"

#include <algorithm>
#include <cmath>

#include "plan/timing/statistics.hpp"

namespace hone::detail {
namespace {

/// One launch can be off by this much.
constexpr double short_run_ms = 0.02;

/// Noise only ever adds time, so the fastest sample is the candidate's best case. One sample may be a stall,
/// so a short one is never trusted alone.
bool is_hopeless(std::span<const double> samples_ms, double time_to_beat_ms, const StopRule& rule)
{
    const double fastest = *std::min_element(samples_ms.begin(), samples_ms.end());
    const double jitter_ms = rule.runs_in_sample == 1 ? short_run_ms : 0.001;
    const bool is_confirmed = std::abs(rule.checked_run_ms.value_or(0) - fastest) < 0.01 * fastest;
    if (is_confirmed && fastest > 1.05 * time_to_beat_ms + jitter_ms)
        return true;
    if (samples_ms.size() == 1)
        return is_far_behind(fastest, rule);
    return fastest > (samples_ms.size() == 2 ? 1.5 : 1.2) * time_to_beat_ms + jitter_ms;
}

}  // namespace

bool is_far_behind(double run_ms, const StopRule& rule)
{
    return rule.time_to_beat_ms && run_ms > 2 * *rule.time_to_beat_ms + 10;
}

bool should_stop(std::span<const double> samples_ms, double elapsed_ms, const StopRule& rule)
{
    const auto count = static_cast<int>(samples_ms.size());
    if (count == 0)
        return false;
    if (count * rule.runs_in_sample >= rule.max_samples && count >= rule.min_samples)
        return true;
    if (rule.time_to_beat_ms && is_hopeless(samples_ms, *rule.time_to_beat_ms, rule))
        return true;
    if (count < rule.min_samples)
        return false;
    const Interval interval = median_interval(samples_ms);
    return elapsed_ms >= rule.max_time_ms ||
           interval.high - interval.low <= 2 * rule.relative_error * median(samples_ms);
}

int runs_in_sample(double run_ms)
{
    return run_ms < short_run_ms ? 8 : 1;
}

bool is_race_over(int rounds, double elapsed_ms)
{
    // Six rounds give a true 95% interval. Only a very slow kernel settles for three.
    return rounds >= 101 || (rounds >= full_race_rounds && elapsed_ms >= 500) ||
           (rounds >= 6 && elapsed_ms >= 5'000) || (rounds >= 3 && elapsed_ms >= 30'000);
}

bool is_race_settled(std::span<const std::vector<double>> samples_ms)
{
    // Finalists this close tie, however tight their samples.
    constexpr double tie_width = 0.005;
    if (std::ssize(samples_ms.front()) < full_race_rounds)
        return false;
    const auto leader =
        std::ranges::min_element(samples_ms, {}, [](const auto& samples) { return median(samples); });
    const double out_of_reach_ms = median_interval(*leader).high * (1 + tie_width);
    return std::ranges::all_of(samples_ms, [&](const std::vector<double>& samples) {
        const auto [low, high] = median_interval(samples);
        return high <= low * (1 + (low > out_of_reach_ms ? 4 : 1) * tie_width);
    });
}

bool is_too_short_to_time(double time_ms, double timer_resolution_ns)
{
    constexpr double empty_kernel_ms = 0.01;
    return time_ms < std::max(empty_kernel_ms, 10 * timer_resolution_ns / 1e6);
}

}  // namespace hone::detail
