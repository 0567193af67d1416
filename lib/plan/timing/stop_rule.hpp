#pragma once

#include <optional>
#include <span>
#include <vector>

namespace hone::detail {

/// When to stop sampling one configuration. The closing race settles close calls, so the search needs only
/// enough precision to pick the finalists.
struct StopRule {
    int min_samples = 3;
    int max_samples = 31;          ///< each counts as its runs
    double relative_error = 0.01;  ///< half-width of the median's interval
    double max_time_ms = 100;      ///< sampling stops here once it has `min_samples`
    std::optional<double> time_to_beat_ms;
    std::optional<double> checked_run_ms;  ///< no sample, but a witness to the first one
    int runs_in_sample = 1;

    [[nodiscard]] static StopRule fixed(int count) { return {.min_samples = count, .max_samples = count}; }
};

/// Whether one run is too slow for a stall to explain it.
[[nodiscard]] bool is_far_behind(double run_ms, const StopRule& rule);

/// `elapsed_ms` is the wall time that the samples took.
[[nodiscard]] bool should_stop(std::span<const double> samples_ms, double elapsed_ms, const StopRule& rule);

/// How many runs of this length to average into one sample.
[[nodiscard]] int runs_in_sample(double run_ms);

/// A race has at least these, unless its kernels are very slow.
inline constexpr int full_race_rounds = 9;

/// When to end a race of interleaved rounds.
[[nodiscard]] bool is_race_over(int rounds, double elapsed_ms);

/// Whether more rounds could change neither the winner nor its ties. Each finalist has a sample a round.
[[nodiscard]] bool is_race_settled(std::span<const std::vector<double>> samples_ms);

/// Whether a time is so close to an empty kernel's that the timer cannot rank it.
[[nodiscard]] bool is_too_short_to_time(double time_ms, double timer_resolution_ns);

}  // namespace hone::detail
