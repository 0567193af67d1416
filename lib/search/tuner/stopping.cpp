#include "search/tuner/stopping.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "plan/timing/statistics.hpp"

namespace hone::detail {
namespace {

std::string spell_roughly(double minutes)
{
    constexpr double hour = 60, day = 24 * hour, year = 365 * day;
    if (minutes < 2 * hour)
        return fmt::format("{:.0f} minutes", minutes);
    if (minutes < 2 * day)
        return fmt::format("{:.0f} hours", minutes / hour);
    return minutes < 2 * year ? fmt::format("{:.0f} days", minutes / day)
                              : fmt::format("{:.2g} years", minutes / year);
}

}  // namespace

void Patience::add(const std::vector<double>& costs)
{
    ++results_without_gain_;
    for (std::size_t i = 0; i < costs.size(); ++i) {
        if (i == to_beat_.size())
            to_beat_.push_back(HUGE_VAL);
        if (costs[i] < to_beat_[i]) {
            to_beat_[i] = costs[i] - 0.01 * std::abs(costs[i]);
            results_without_gain_ = 0;
        }
    }
}

void StragglerWatch::finish(std::uint64_t job, double now_ms)
{
    constexpr std::size_t max_remembered = 64;
    const auto started = started_ms_.extract(job);
    if (started.empty())
        return;
    if (latest_durations_ms_.size() == max_remembered)
        latest_durations_ms_.erase(latest_durations_ms_.begin());
    latest_durations_ms_.push_back(now_ms - started.mapped());
    newest_finished_ = std::max(newest_finished_, job);
}

std::size_t StragglerWatch::count(double now_ms) const
{
    constexpr std::size_t min_durations = 8;
    if (latest_durations_ms_.size() < min_durations)
        return 0;
    const double overdue_ms = std::max(1000.0, 3 * median(latest_durations_ms_));
    return std::count_if(started_ms_.begin(), started_ms_.lower_bound(newest_finished_),
                         [&](const auto& job) { return now_ms - job.second > overdue_ms; });
}

std::optional<std::string> explain_long_search(double left, std::size_t evaluated, double elapsed_ms)
{
    // Before this, starting the workers would be taken for the pace.
    constexpr double settled_ms = 10'000, long_minutes = 10;
    constexpr std::size_t min_evaluated = 8;
    if (elapsed_ms < settled_ms || evaluated < min_evaluated)
        return std::nullopt;
    const double minutes = left * elapsed_ms / static_cast<double>(evaluated) / 60'000;
    if (minutes < long_minutes)
        return std::nullopt;
    return fmt::format(
        "this search has no bound, and the rest of the space will take about {} at this pace; "
        "interrupt it and give --max-evals, --time-limit or --patience, and it goes on from its results",
        spell_roughly(minutes));
}

}  // namespace hone::detail
