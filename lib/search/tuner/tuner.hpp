#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plan/evaluator.hpp"
#include "plan/problem.hpp"
#include "plan/ranking.hpp"
#include "results/store/store.hpp"
#include "search/strategies/strategy.hpp"

namespace hone::detail {

/// One configuration and what became of it.
struct Trial {
    ValueIndices config;
    Outcome outcome;
    bool is_reused = false;
};

/// The state of a search in progress.
struct TunerProgress {
    std::size_t done = 0;  ///< evaluated or reused
    std::size_t reused = 0;
    std::size_t failed = 0;
    std::optional<std::uint64_t> budget;
    std::optional<double> remaining_ms;
    const Trial* latest = nullptr;  ///< null when only time has passed
    const Trial* best = nullptr;
    bool is_racing = false;
};

struct TunerOptions {
    SearchSettings search;
    MeasureSettings measure;
    Store* store = nullptr;
    std::string label;                ///< names the run in the store
    bool fresh = false;               ///< ignore stored results
    bool retry_failed = false;        ///< ignore stored failures
    std::filesystem::path workspace;  ///< if given, the arrays of incorrect results are saved under it
    bool tries_default =
        true;  ///< a live search measures the default configuration first, to report the gain
    bool confirms_winner = true;  ///< a live search ends with a race and a check on fresh inputs
    bool may_ask_ahead =
        true;  ///< of a search that covers its space; a strategy that may stop early is not one
    bool has_short_race = false;         ///< of three leaders: at one of many sizes, time counts for more
    bool explains_miss = true;           ///< say why stored results of this name do not apply
    bool is_last = false;                ///< the evaluator will get no other search
    double drift_period_ms = 3000;       ///< between measurements of the control configuration
    std::function<bool()> is_cancelled;  ///< asked many times a second
    std::function<void(const TunerProgress&)> on_progress;
    std::function<void(const std::string&)> on_notice;
};

struct TunerResult {
    std::vector<Trial> trials;  ///< reused ones, then new ones in the order that they finished
    Ranking ranking;
    std::vector<std::size_t> pareto_front;  ///< indices of trials, if there are several objectives
    bool was_cancelled = false;
    std::string machine_fault;  ///< why the machine could not go on, if it could not
    double wall_ms = 0;
    double strategy_ms = 0;
    PhaseTimes waiting;  ///< the wall time spent waiting on the evaluator, by cause
    PhaseTimes workers;  ///< summed over workers
};

/// The only tuning loop: live runs, replays and tests differ in their evaluator alone.
[[nodiscard]] TunerResult run_tuner(const Problem& problem, Strategy& strategy, Evaluator& evaluator,
                                    const TunerOptions& options);

}  // namespace hone::detail
