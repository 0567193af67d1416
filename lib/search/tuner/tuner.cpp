#include "search/tuner/tuner.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "plan/folding.hpp"
#include "search/tuner/diagnosis.hpp"
#include "search/tuner/drift_check.hpp"
#include "search/tuner/final.hpp"
#include "search/tuner/stopping.hpp"
#include "search/tuner/trial_log.hpp"
#include "search/tuner/workspace.hpp"

namespace hone::detail {
namespace {

using std::chrono::milliseconds;

/// Keeps the evaluator full with what the strategy asks for, until the budget is spent.
class Search {
public:
    Search(const Problem& problem, Strategy& strategy, Evaluator& evaluator, TrialLog& trial_log,
           const TunerOptions& options)
        : problem_(problem), strategy_(strategy), evaluator_(evaluator), trial_log_(trial_log),
          options_(options), workload_(trial_log.make_workload(options.search.seed)),
          budget_(evaluation_budget(options.search, problem.space())),
          asks_ahead_(options.may_ask_ahead && ignores_results(options.search, problem.space())),
          drift_check_(options.drift_period_ms), finalist_forecast_(problem, evaluator, trial_log)
    {
    }

    [[nodiscard]] const std::shared_ptr<const SharedWorkload>& workload() const { return workload_; }

    void run()
    {
        for (const Trial& trial : trial_log_.trials())
            tell(trial);
        show_progress(nullptr);
        if (!has_reached_goal())
            start_with_default();
        while (!trial_log_.is_cancelled() && !has_reached_goal()) {
            fill();
            if (in_flight_.empty())
                break;
            if (auto job_result = trial_log_.wait(evaluator_, milliseconds(50)))
                accept(*job_result);
            else
                show_progress(nullptr);
        }
        // What has finished is kept. A recording has nothing finished that its clock has not reached.
        while (evaluator_.is_live() && !in_flight_.empty() && !is_budget_spent()) {
            auto job_result = trial_log_.wait(evaluator_, milliseconds(0));
            if (!job_result)
                break;
            accept(*job_result);
        }
        // Cancelling would also drop the finalists' builds.
        if (!in_flight_.empty() || drift_check_.is_in_flight())
            evaluator_.cancel();
        if (options_.is_last)
            evaluator_.wind_down();
    }

private:
    static constexpr std::uint64_t drift_check_id = 0;

    [[nodiscard]] double clock_ms() const
    {
        return evaluator_.simulated_ms().value_or(trial_log_.elapsed_ms());
    }

    [[nodiscard]] bool is_budget_spent() const { return budget_ && trial_log_.trials().size() >= *budget_; }

    [[nodiscard]] bool has_reached_goal() const
    {
        const SearchSettings& search = options_.search;
        if (is_budget_spent() || (search.patience && patience_.results_without_gain() >= *search.patience))
            return true;
        // However short the limit, one result is better than none.
        if (search.time_limit_seconds && clock_ms() >= *search.time_limit_seconds * 1000 &&
            !trial_log_.trials().empty())
            return true;
        const double sign = problem_.info().objectives.front().maximize ? -1 : 1;
        return search.target && trial_log_.best() != nullptr &&
               trial_log_.best()->outcome.costs[0] <= sign * *search.target;
    }

    [[nodiscard]] std::uint64_t budget_left() const
    {
        // A straggler gives up its place in the budget to whichever result comes first.
        const std::uint64_t used =
            trial_log_.trials().size() + in_flight_.size() - stragglers_.count(clock_ms());
        return budget_ ? *budget_ - std::min(*budget_, used) : std::numeric_limits<std::uint64_t>::max();
    }

    [[nodiscard]] std::size_t room() const
    {
        std::size_t most = evaluator_.capacity() + (asks_ahead_ ? evaluator_.backlog() : 0);
        // A small budget sent out all at once would leave the strategy nothing to learn from.
        if (evaluator_.is_live() && !asks_ahead_ && budget_ &&
            static_cast<double>(*budget_) < problem_.space().count())
            most = std::min<std::size_t>(most,
                                         std::max<std::size_t>(*budget_ / 4, 2 * evaluator_.device_count()));
        return std::min<std::uint64_t>(most - std::min(most, in_flight_.size()), budget_left());
    }

    void start_with_default()
    {
        constexpr std::uint64_t min_budget = 4;
        const ValueIndices config = problem_.default_config();
        const bool covers_space = budget_ && static_cast<double>(*budget_) >= problem_.space().count();
        if (evaluator_.is_live() && options_.tries_default && trial_log_.find(config) == nullptr &&
            budget_left() >= (covers_space ? 1 : min_budget))
            submit(config);
    }

    void fill()
    {
        while (!is_exhausted_ && room() > 0 && !trial_log_.is_cancelled()) {
            const Stopwatch thinking;
            const auto configs = strategy_.ask(room());
            trial_log_.book_strategy_time(thinking);
            is_exhausted_ = configs.empty() && in_flight_.empty();
            if (configs.empty())
                break;
            for (const ValueIndices& config : configs)
                if (budget_left() > 0 && trial_log_.find(config) == nullptr && !submitted_.contains(config))
                    submit(config);
        }
        if (options_.is_last && budget_left() == 0)
            evaluator_.wind_down();
        if (!evaluator_.is_live() || !options_.confirms_winner || in_flight_.empty())
            return;
        if (const auto config = drift_check_.take_turn(trial_log_.elapsed_ms(), trial_log_.best()))
            evaluator_.submit({.id = drift_check_id,
                               .candidates = {{*config, problem_.plan(*config)}},
                               .workload = workload_,
                               .known_time_ms = trial_log_.find(*config)->outcome.time_ms,
                               .may_merge_builds = true});
    }

    void submit(const ValueIndices& config)
    {
        Job job{.id = ++last_id_,
                .workload = workload_,
                .time_to_beat_ms = time_to_beat(config),
                .may_merge_builds = options_.confirms_winner};
        if (saved_workspaces_ < max_workspaces)
            job.keep_arrays = arrays_to_keep(options_.workspace);
        try {
            job.candidates.push_back({config, problem_.plan(config)});
        } catch (const CannotFold& error) {
            finish(config, failure(Status::over_limits, error.what()));
            return;
        } catch (const InputError& error) {
            finish(config, failure(Status::launch_error, error.what()));
            return;
        }
        in_flight_.emplace(job.id, config);
        submitted_.insert(config);
        // Other strategies promise a sequence, and the gain is reported over the default.
        if (evaluator_.is_live() && options_.search.strategy == "auto" && !asks_ahead_ &&
            config != problem_.default_config())
            stragglers_.start(job.id, clock_ms());
        evaluator_.submit(std::move(job));
    }

    /// Only where the objective follows time alone does a slow sample rule a candidate out.
    [[nodiscard]] std::optional<double> time_to_beat(const ValueIndices& config) const
    {
        const auto& objectives = problem_.info().objectives;
        const Trial* best = trial_log_.best();
        if (objectives == std::vector{Objective{}})
            return best != nullptr ? best->outcome.time_ms : std::numeric_limits<double>::infinity();
        if (best == nullptr || objectives.size() > 1 || !evaluator_.is_live())
            return std::nullopt;
        Outcome level{.time_ms = best->outcome.time_ms}, slower{.time_ms = 2 * best->outcome.time_ms};
        trial_log_.score(config, level);
        trial_log_.score(config, slower);
        const bool follows_time = level.costs == best->outcome.costs && slower.costs > level.costs;
        return follows_time ? std::optional(level.time_ms) : std::nullopt;
    }

    void accept(JobResult& job_result)
    {
        if (job_result.id == drift_check_id) {
            if (!job_result.outcomes[0].is_ok())
                trial_log_.disqualify(drift_check_.config(), job_result.outcomes[0],
                                      "when it was measured again");
            if (const auto warning = drift_check_.observe(trial_log_.elapsed_ms(), job_result))
                trial_log_.notice(*warning);
            return;
        }
        const ValueIndices config = std::move(in_flight_.extract(job_result.id).mapped());
        submitted_.erase(config);
        stragglers_.finish(job_result.id, clock_ms());
        if (job_result.has_bad_signature && !trial_log_.has_any_run())
            throw InputError(job_result.outcomes[0].message);
        if (!job_result.outputs.empty() && saved_workspaces_ < max_workspaces) {
            trial_log_.notice(save_workspace(options_.workspace, problem_, config, *workload_, job_result));
            if (++saved_workspaces_ == max_workspaces)
                trial_log_.notice("no more workspaces are saved in this search; 'hone run' saves any other");
        }
        finish(config, std::move(job_result.outcomes[0]));
    }

    void finish(const ValueIndices& config, Outcome outcome)
    {
        const Trial& trial = trial_log_.record(config, std::move(outcome));
        tell(trial);
        show_progress(&trial);
        if (!evaluator_.is_live())
            return;
        warn_if_long();
        if (options_.confirms_winner && budget_left() == 0 && !in_flight_.empty())
            finalist_forecast_.update(trial);
    }

    void warn_if_long()
    {
        // A list, a shortlist and an application's strategy end by themselves.
        const bool covers_all =
            options_.may_ask_ahead && options_.confirms_winner && !options_.has_short_race;
        if (has_warned_of_length_ || !covers_all || has_bound(options_.search))
            return;
        const double left = problem_.space().count() - static_cast<double>(trial_log_.trials().size());
        if (const auto warning = explain_long_search(left, trial_log_.evaluated(), clock_ms())) {
            trial_log_.notice(*warning);
            has_warned_of_length_ = true;
        }
    }

    void tell(const Trial& trial)
    {
        const Stopwatch thinking;
        strategy_.tell(trial.config, trial.outcome);
        trial_log_.book_strategy_time(thinking);
        patience_.add(trial.outcome.costs);
    }

    void show_progress(const Trial* latest) const
    {
        TunerProgress progress{.budget = budget_, .latest = latest};
        if (budget_ && trial_log_.evaluated() > 0) {
            const auto left = static_cast<double>(budget_left() + in_flight_.size());
            progress.remaining_ms = left * clock_ms() / static_cast<double>(trial_log_.evaluated());
        }
        if (const auto limit = options_.search.time_limit_seconds) {
            const double left_ms = std::max(0.0, *limit * 1000 - clock_ms());
            progress.remaining_ms = std::min(left_ms, progress.remaining_ms.value_or(left_ms));
        }
        trial_log_.show_progress(progress);
    }

    /// Each can be as large as the problem, and hundreds of configurations can be wrong for one reason.
    static constexpr int max_workspaces = 10;

    const Problem& problem_;
    Strategy& strategy_;
    Evaluator& evaluator_;
    TrialLog& trial_log_;
    const TunerOptions& options_;
    std::shared_ptr<const SharedWorkload> workload_;
    std::optional<std::uint64_t> budget_;
    bool asks_ahead_;
    DriftCheck drift_check_;
    FinalistForecast finalist_forecast_;
    Patience patience_;
    StragglerWatch stragglers_;
    std::unordered_map<std::uint64_t, ValueIndices> in_flight_;
    std::unordered_set<ValueIndices, ValueIndicesHash> submitted_;
    std::uint64_t last_id_ = drift_check_id;
    int saved_workspaces_ = 0;
    bool is_exhausted_ = false;
    bool has_warned_of_length_ = false;
};

}  // namespace

TunerResult run_tuner(const Problem& problem, Strategy& strategy, Evaluator& evaluator,
                      const TunerOptions& options)
{
    TrialLog trial_log(problem, options);
    Ranking ranking;
    std::string machine_fault;
    try {
        Search search(problem, strategy, evaluator, trial_log, options);
        search.run();
        if (evaluator.is_live() && options.confirms_winner && !trial_log.is_cancelled())
            ranking = hold_final(problem, evaluator, trial_log, search.workload(), options);
    } catch (const MachineError& error) {
        machine_fault = error.what();
        evaluator.cancel();
    } catch (...) {
        evaluator.cancel();
        throw;
    }
    if (ranking.empty())
        ranking = ranking_without_race(problem, trial_log);
    if (evaluator.is_live())
        for (const std::string& warning : diagnose(problem, trial_log.trials(), ranking))
            trial_log.notice(warning);

    const bool was_cancelled = trial_log.is_cancelled();
    TunerResult result = trial_log.close(evaluator.device_count());
    result.ranking = std::move(ranking);
    result.was_cancelled = was_cancelled;
    result.machine_fault = machine_fault;
    result.pareto_front = front_of(problem, result.trials, result.ranking);
    return result;
}

}  // namespace hone::detail
