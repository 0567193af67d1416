#pragma once

#include <map>
#include <span>
#include <vector>

#include "plan/evaluator.hpp"
#include "plan/problem.hpp"
#include "plan/recording.hpp"

namespace hone::detail {

/// A recording as a problem, whose space is the configurations that it holds.
class ReplayProblem final : public Problem {
public:
    /// Throws InputError if the recording is empty, or has no value for one of its objectives.
    explicit ReplayProblem(const Recording& recording);

    [[nodiscard]] const ProblemInfo& info() const override { return info_; }
    [[nodiscard]] const Space& space() const override { return space_; }
    [[nodiscard]] ValueIndices default_config() const override { return space_.first(); }
    [[nodiscard]] Plan plan(const ValueIndices&) const override { return {}; }
    [[nodiscard]] Workload workload(std::uint64_t) const override { return {}; }
    [[nodiscard]] Metrics metrics(const ValueIndices& config, double, const Metrics&) const override;

    /// What was recorded for a valid configuration.
    [[nodiscard]] const Outcome& outcome(const ValueIndices& config) const;

    /// How near the best of `tried` comes to the recording's best in the first objective: their ratio, from 0
    /// (all failed) to 1. Where values differ in sign, it is the share of the way from the worst to the best.
    [[nodiscard]] double score(std::span<const ValueIndices> tried) const;

private:
    ReplayProblem(const Recording& recording, const std::vector<ValueIndices>& configs);

    ProblemInfo info_;
    Space space_;
    std::vector<Outcome> outcomes_;  ///< in the order of the space
    double best_cost_;
    double worst_cost_;
};

/// Answers from a recording, on a simulated clock. As on a real machine, the jobs in flight compile side by
/// side, and then take turns on one device to be verified and measured.
class ReplayEvaluator final : public Evaluator {
public:
    /// The problem must outlive it.
    ReplayEvaluator(const ReplayProblem& problem, std::size_t jobs) : problem_(&problem), jobs_(jobs) {}

    [[nodiscard]] std::size_t capacity() const override { return jobs_; }
    void submit(Job job) override;
    [[nodiscard]] std::optional<JobResult> wait(std::chrono::milliseconds patience) override;
    void cancel() override { compiling_.clear(); }
    [[nodiscard]] bool is_live() const override { return false; }
    [[nodiscard]] std::optional<double> simulated_ms() const override { return now_ms_; }

    /// The configurations that it has reported, in the order that they were submitted.
    [[nodiscard]] std::vector<ValueIndices> order() const;

private:
    struct Submission {
        std::uint64_t id = 0;
        ValueIndices config;
        bool is_reported = false;
    };

    const ReplayProblem* problem_;
    std::size_t jobs_;
    double now_ms_ = 0;
    std::vector<Submission> submissions_;
    std::multimap<double, std::size_t> compiling_;  ///< indices of submissions, by when they are compiled
};

struct MeanScore {
    double mean = 0;
    std::optional<double> standard_error;  ///< nothing for a single run
};

/// Of at least one run.
[[nodiscard]] MeanScore mean_over_runs(std::span<const double> scores);

/// Of at least one recording. The recordings are taken as given, so the error is that of the seeds alone.
[[nodiscard]] MeanScore mean_over_recordings(std::span<const MeanScore> scores);

}  // namespace hone::detail
