#include "tuner/tuner.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "problem/folding.hpp"
#include "tuner/control.hpp"
#include "tuner/diagnosis.hpp"
#include "tuner/final.hpp"
#include "tuner/ledger.hpp"
#include "tuner/workspace.hpp"

namespace hone::detail {
namespace {

using std::chrono::milliseconds;

/// Keeps the evaluator full with what the strategy asks for, until the budget is spent.
class Search {
public:
    Search(const Problem& problem, Strategy& strategy, Evaluator& evaluator, Ledger& ledger,
           const TunerOptions& options)
        : problem_(problem), strategy_(strategy), evaluator_(evaluator), ledger_(ledger), options_(options),
          bench_(ledger.make_bench(options.search.seed)),
          budget_(evaluation_budget(options.search, problem.space())),
          is_exhaustive_(options.may_ask_ahead && covers_space(options.search, problem.space())),
          control_(options.control_period_ms)
    {
    }

    [[nodiscard]] const std::shared_ptr<const Bench>& bench() const { return bench_; }

    void run()
    {
        for (const Trial& trial : ledger_.trials())
            tell(trial);
        show_progress(nullptr);
        if (!has_reached_goal())
            start_with_default();
        while (!ledger_.is_cancelled() && !has_reached_goal()) {
            fill();
            if (in_flight_.empty())
                break;
            if (auto report = ledger_.wait(evaluator_, milliseconds(50)))
                accept(*report);
            else
                show_progress(nullptr);
        }
        // What has finished is kept. A recording has nothing finished that its clock has not reached.
        while (evaluator_.is_live() && !in_flight_.empty()) {
            auto report = ledger_.wait(evaluator_, milliseconds(0));
            if (!report)
                break;
            accept(*report);
        }
        evaluator_.cancel();
    }

private:
    static constexpr std::uint64_t control_id = 0;

    [[nodiscard]] double clock_ms() const { return evaluator_.simulated_ms().value_or(ledger_.elapsed_ms()); }

    [[nodiscard]] bool has_reached_goal() const
    {
        const SearchSettings& search = options_.search;
        // However short the limit, one result is better than none.
        if (search.time_limit_seconds && clock_ms() >= *search.time_limit_seconds * 1000 &&
            !ledger_.trials().empty())
            return true;
        const double sign = problem_.info().objectives.front().maximize ? -1 : 1;
        return search.target && ledger_.best() != nullptr &&
               ledger_.best()->outcome.costs[0] <= sign * *search.target;
    }

    [[nodiscard]] std::uint64_t budget_left() const
    {
        const std::uint64_t used = ledger_.trials().size() + in_flight_.size();
        return budget_ ? *budget_ - std::min(*budget_, used) : std::numeric_limits<std::uint64_t>::max();
    }

    [[nodiscard]] std::size_t room() const
    {
        std::size_t most = evaluator_.capacity() + (is_exhaustive_ ? evaluator_.backlog() : 0);
        // A small budget sent out all at once would leave the strategy nothing to learn from.
        if (evaluator_.is_live() && budget_ && static_cast<double>(*budget_) < problem_.space().count())
            most = std::min<std::size_t>(most, std::max<std::size_t>(*budget_ / 4, 2 * evaluator_.lanes()));
        return std::min<std::uint64_t>(most - std::min(most, in_flight_.size()), budget_left());
    }

    void start_with_default()
    {
        constexpr std::uint64_t least_budget = 4;
        const Config config = problem_.default_config();
        const bool covers_space = budget_ && static_cast<double>(*budget_) >= problem_.space().count();
        if (evaluator_.is_live() && options_.tries_default && ledger_.find(config) == nullptr &&
            budget_left() >= (covers_space ? 1 : least_budget))
            submit(config);
    }

    void fill()
    {
        while (!is_exhausted_ && room() > 0 && !ledger_.is_cancelled()) {
            const auto configs = ledger_.on_strategy_time([&] { return strategy_.ask(room()); });
            is_exhausted_ = configs.empty() && in_flight_.empty();
            if (configs.empty())
                break;
            for (const Config& config : configs)
                if (budget_left() > 0 && ledger_.find(config) == nullptr && !submitted_.contains(config))
                    submit(config);
        }
        if (options_.is_last && budget_left() == 0)
            evaluator_.wind_down();
        if (!evaluator_.is_live() || !options_.confirms_winner || in_flight_.empty())
            return;
        if (const auto config = control_.take_turn(ledger_.elapsed_ms(), ledger_.best()))
            evaluator_.submit({.id = control_id,
                               .candidates = {{*config, problem_.plan(*config)}},
                               .bench = bench_,
                               .known_time_ms = ledger_.find(*config)->outcome.time_ms});
    }

    void submit(const Config& config)
    {
        Job job{.id = ++last_id_, .bench = bench_, .time_to_beat_ms = time_to_beat(config)};
        if (saved_workspaces_ < most_workspaces)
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
        evaluator_.submit(std::move(job));
    }

    /// Only where the objective follows time alone does a slow sample rule a candidate out.
    [[nodiscard]] std::optional<double> time_to_beat(const Config& config) const
    {
        const auto& objectives = problem_.info().objectives;
        const Trial* best = ledger_.best();
        if (objectives == std::vector{Objective{}})
            return best != nullptr ? best->outcome.time_ms : std::numeric_limits<double>::infinity();
        if (best == nullptr || objectives.size() > 1 || !evaluator_.is_live())
            return std::nullopt;
        Outcome level{.time_ms = best->outcome.time_ms}, slower{.time_ms = 2 * best->outcome.time_ms};
        ledger_.score(config, level);
        ledger_.score(config, slower);
        const bool follows_time = level.costs == best->outcome.costs && slower.costs > level.costs;
        return follows_time ? std::optional(level.time_ms) : std::nullopt;
    }

    void accept(Report& report)
    {
        if (report.id == control_id) {
            if (!report.outcomes[0].is_ok())
                ledger_.disqualify(control_.config(), report.outcomes[0], "when it was measured again");
            if (const auto warning = control_.observe(ledger_.elapsed_ms(), report))
                ledger_.notice(*warning);
            return;
        }
        const Config config = std::move(in_flight_.extract(report.id).mapped());
        submitted_.erase(config);
        if (report.has_bad_signature && !ledger_.has_any_run())
            throw InputError(report.outcomes[0].message);
        if (!report.outputs.empty() && saved_workspaces_ < most_workspaces) {
            ledger_.notice(save_workspace(options_.workspace, problem_, config, *bench_, report));
            if (++saved_workspaces_ == most_workspaces)
                ledger_.notice("no more workspaces are saved in this search; 'hone run' saves any other");
        }
        finish(config, std::move(report.outcomes[0]));
    }

    void finish(const Config& config, Outcome outcome)
    {
        const Trial& trial = ledger_.record(config, std::move(outcome));
        tell(trial);
        show_progress(&trial);
    }

    void tell(const Trial& trial)
    {
        ledger_.on_strategy_time([&] {
            strategy_.tell(trial.config, trial.outcome);
            return true;
        });
    }

    void show_progress(const Trial* latest) const
    {
        TunerProgress progress{.budget = budget_, .latest = latest};
        if (budget_ && ledger_.evaluated() > 0) {
            const auto left = static_cast<double>(budget_left() + in_flight_.size());
            progress.remaining_ms = left * clock_ms() / static_cast<double>(ledger_.evaluated());
        }
        if (const auto limit = options_.search.time_limit_seconds) {
            const double left_ms = std::max(0.0, *limit * 1000 - clock_ms());
            progress.remaining_ms = std::min(left_ms, progress.remaining_ms.value_or(left_ms));
        }
        ledger_.show_progress(progress);
    }

    /// Each can be as large as the problem, and hundreds of configurations can be wrong for one reason.
    static constexpr int most_workspaces = 10;

    const Problem& problem_;
    Strategy& strategy_;
    Evaluator& evaluator_;
    Ledger& ledger_;
    const TunerOptions& options_;
    std::shared_ptr<const Bench> bench_;
    std::optional<std::uint64_t> budget_;
    bool is_exhaustive_;
    Control control_;
    std::unordered_map<std::uint64_t, Config> in_flight_;
    std::unordered_set<Config, ConfigHash> submitted_;
    std::uint64_t last_id_ = control_id;
    int saved_workspaces_ = 0;
    bool is_exhausted_ = false;
};

Verdict search_and_judge(const Problem& problem, Strategy& strategy, Evaluator& evaluator, Ledger& ledger,
                         const TunerOptions& options)
{
    Search search(problem, strategy, evaluator, ledger, options);
    search.run();
    if (!evaluator.is_live() || !options.confirms_winner || ledger.is_cancelled())
        return {};
    return hold_final(problem, evaluator, ledger, search.bench(), options);
}

}  // namespace

TunerResult run_tuner(const Problem& problem, Strategy& strategy, Evaluator& evaluator,
                      const TunerOptions& options)
{
    Ledger ledger(problem, options);
    Verdict verdict;
    std::string machine_fault;
    try {
        verdict = search_and_judge(problem, strategy, evaluator, ledger, options);
    } catch (const MachineError& error) {
        machine_fault = error.what();
        evaluator.cancel();
    } catch (...) {
        evaluator.cancel();
        throw;
    }
    if (verdict.empty())
        verdict = verdict_without_race(problem, ledger);
    if (evaluator.is_live())
        for (const std::string& warning : diagnose(problem, ledger.trials(), verdict))
            ledger.notice(warning);

    const bool was_cancelled = ledger.is_cancelled();
    TunerResult result = ledger.close(evaluator.lanes());
    result.verdict = std::move(verdict);
    result.was_cancelled = was_cancelled;
    result.machine_fault = machine_fault;
    result.pareto_front = front_of(problem, result.trials, result.verdict);
    return result;
}

}  // namespace hone::detail
