#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What decides, beside the budget, how long a search goes on.

namespace hone::detail {

/// Counts the results since the last that was 1% better, in any objective.
class Patience {
public:
    /// `costs` is empty for a failure.
    void add(const std::vector<double>& costs);
    [[nodiscard]] std::uint64_t results_without_gain() const { return results_without_gain_; }

private:
    std::vector<double> to_beat_;  ///< as of each objective's last gain, so that small ones add up
    std::uint64_t results_without_gain_ = 0;
};

/// Tells the jobs that take so much longer than most that another would be done sooner.
class StragglerWatch {
public:
    void start(std::uint64_t job, double now_ms) { started_ms_.emplace(job, now_ms); }
    /// The job need not have been started.
    void finish(std::uint64_t job, double now_ms);

    /// Those that have been overtaken, and are overdue.
    [[nodiscard]] std::size_t count(double now_ms) const;

private:
    std::map<std::uint64_t, double> started_ms_;  ///< by id, which grows
    std::vector<double> latest_durations_ms_;
    std::uint64_t newest_finished_ = 0;
};

/// A warning for a search without a bound that has `left` configurations to go, if that will take long.
[[nodiscard]] std::optional<std::string> explain_long_search(double left, std::size_t evaluated,
                                                             double elapsed_ms);

}  // namespace hone::detail
