#pragma once

#include <unordered_map>

#include "base/stopwatch.hpp"
#include "search/tuner/tuner.hpp"
#include "search/tuner/workload_maker.hpp"

namespace hone::detail {

/// The trials of one run, each stored as it arrives, and the account of where the time went.
class TrialLog {
public:
    /// Begins a run in the store, and takes over the results there that still apply.
    TrialLog(const Problem& problem, const TunerOptions& options);

    [[nodiscard]] const std::vector<Trial>& trials() const { return result_.trials; }
    [[nodiscard]] const Trial* find(const ValueIndices& config) const;
    /// By the first objective. Null if nothing is good.
    [[nodiscard]] const Trial* best() const { return best_ ? &trials()[*best_] : nullptr; }
    [[nodiscard]] std::size_t evaluated() const { return trials().size() - reused_; }
    [[nodiscard]] bool has_any_run() const { return has_any_run_; }
    [[nodiscard]] double elapsed_ms() const { return clock_.elapsed_ms(); }

    /// Fills in the metrics and costs.
    void score(const ValueIndices& config, Outcome& outcome) const;

    /// Scores and stores a result. It replaces an earlier one of the same configuration.
    const Trial& record(const ValueIndices& config, Outcome outcome);

    /// Records and announces the failure of a configuration that had passed. `when` follows "failed".
    void disqualify(const ValueIndices& config, Outcome outcome, const std::string& when);

    /// Records that it has passed the final checks.
    void confirm(const ValueIndices& config, std::vector<std::string> doubts);

    /// Those of the stored race with its times, scored anew, if nothing has happened since that could change
    /// it.
    [[nodiscard]] std::vector<Trial> stored_finalists() const;
    void save_ranking(const Ranking& ranking);

    /// The problem's workload for this seed. The time that it takes to make is booked as `verify`.
    [[nodiscard]] std::shared_ptr<const SharedWorkload> make_workload(std::uint64_t seed) const
    {
        return workloads_.workload(problem_, seed, options_.measure);
    }

    void make_ahead(std::shared_ptr<const SharedWorkload> workload)
    {
        workloads_.make_ahead(std::move(workload));
    }

    /// Waits on the evaluator and books the time. Passes on the report's notices.
    [[nodiscard]] std::optional<JobResult> wait(Evaluator& evaluator, std::chrono::milliseconds patience,
                                                bool tells_doubts = true);

    void book_strategy_time(const Stopwatch& thinking) { result_.strategy_ms += thinking.elapsed_ms(); }

    /// Says each thing once.
    void notice(const std::string& text);
    void show_progress(TunerProgress progress) const;
    [[nodiscard]] bool is_cancelled() const { return options_.is_cancelled && options_.is_cancelled(); }

    [[nodiscard]] TunerResult close(std::size_t device_count);

private:
    void reuse_stored();
    void add(Trial trial);
    void rank(std::size_t index);

    const Problem& problem_;
    const TunerOptions& options_;
    Stopwatch clock_;
    WorkloadMaker workloads_;
    std::optional<StoredRun> run_;
    Ranking stored_ranking_;
    std::map<std::string, StoredResult> wrong_under_other_seeds_;
    TunerResult result_;
    std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash> places_;
    std::optional<std::size_t> best_;
    std::size_t reused_ = 0;
    std::size_t failed_ = 0;
    bool has_any_run_ = false;
    double waited_ms_ = 0;
    std::vector<std::string> notices_;
};

}  // namespace hone::detail
