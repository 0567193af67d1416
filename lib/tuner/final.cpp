#include "tuner/final.hpp"

#include <algorithm>
#include <cmath>

#include "problem/pareto.hpp"
#include "timing/statistics.hpp"
#include "tuner/workspace.hpp"

namespace hone::detail {
namespace {

/// An objective's cost had the trial taken another time.
double cost_at(const Ledger& ledger, const Trial& trial, double time_ms, std::size_t objective)
{
    Outcome outcome = trial.outcome;
    outcome.time_ms = time_ms;
    ledger.score(trial.config, outcome);
    return (outcome.costs.empty() ? trial.outcome : outcome).costs[objective];
}

/// The costs that a trial's samples allow, with its time widened by `slack` each way.
Interval cost_interval(const Ledger& ledger, const Trial& trial, double slack, std::size_t objective = 0)
{
    const auto& samples = trial.outcome.samples_ms;
    const double time_ms = trial.outcome.time_ms;
    const Interval times = samples.empty() ? Interval{time_ms, time_ms} : median_interval(samples);
    const double fast = cost_at(ledger, trial, std::min(times.low, time_ms * (1 - slack)), objective);
    const double slow = cost_at(ledger, trial, std::max(times.high, time_ms * (1 + slack)), objective);
    return {std::min(fast, slow), std::max(fast, slow)};
}

/// The best few whose noise leaves them a chance, then the default configuration.
std::vector<Trial> pick_finalists(const Problem& problem, const Ledger& ledger)
{
    constexpr std::size_t most = 8;
    constexpr double slack = 0.25;
    std::vector<const Trial*> good;
    for (const Trial& trial : ledger.trials())
        if (!trial.outcome.costs.empty())
            good.push_back(&trial);
    const std::size_t count = std::min(most, good.size());
    std::partial_sort(good.begin(), good.begin() + static_cast<std::ptrdiff_t>(count), good.end(),
                      [](const Trial* left, const Trial* right) {
                          return std::tie(left->outcome.costs, left) < std::tie(right->outcome.costs, right);
                      });
    good.resize(count);

    const Trial* standard = ledger.find(problem.default_config());
    std::vector<Trial> finalists;
    for (const Trial* trial : good)
        if (trial != standard &&
            cost_interval(ledger, *trial, slack).overlaps(cost_interval(ledger, *good[0], slack)))
            finalists.push_back(*trial);
    if (standard != nullptr && !standard->outcome.costs.empty())
        finalists.push_back(*standard);
    return finalists;
}

/// Whether `trial` would do as well: no objective shows it to be worse.
bool is_level_with(const Ledger& ledger, const Trial& trial, const Trial& winner)
{
    // Within half a percent, which one leads changes from day to day, however tight the samples.
    constexpr double tie_slack = 0.0025;
    for (std::size_t objective = 0; objective < winner.outcome.costs.size(); ++objective)
        if (cost_interval(ledger, trial, tie_slack, objective).low >
            cost_interval(ledger, winner, tie_slack, objective).high)
            return false;
    return true;
}

Verdict rank_finalists(const Problem& problem, const Ledger& ledger, std::vector<Trial> finalists)
{
    std::stable_sort(finalists.begin(), finalists.end(), [](const Trial& left, const Trial& right) {
        return left.outcome.costs < right.outcome.costs;
    });
    Verdict verdict;
    for (const Trial& trial : finalists) {
        const auto& samples = trial.outcome.samples_ms;
        const double time_ms = trial.outcome.time_ms;
        const Interval times = samples.empty() ? Interval{time_ms, time_ms} : median_interval(samples);
        verdict.push_back({.config = problem.space().values(trial.config),
                           .outcome = trial.outcome,
                           .low_ms = times.low,
                           .high_ms = times.high,
                           .is_tied = !verdict.empty() && is_level_with(ledger, trial, finalists[0]),
                           .is_default = trial.config == problem.default_config()});
        const Outcome& latest = ledger.find(trial.config)->outcome;
        verdict.back().outcome.is_confirmed = latest.is_confirmed;
        verdict.back().outcome.doubts = latest.doubts;
    }
    return verdict;
}

class Final {
public:
    Final(const Problem& problem, Evaluator& evaluator, Ledger& ledger, const TunerOptions& options)
        : problem_(problem), evaluator_(evaluator), ledger_(ledger), options_(options),
          fresh_bench_(ledger.make_bench(Random(options.search.seed, 1).next()))
    {
    }

    Verdict hold(const std::shared_ptr<const Bench>& bench)
    {
        while (ledger_.best() != nullptr && !ledger_.is_cancelled()) {
            std::vector<Trial> finalists = ledger_.standing_finalists();
            Race result = Race::finished;
            if (finalists.empty()) {
                finalists = pick_finalists(problem_, ledger_);
                result = race(finalists, bench);
            }
            if (result == Race::lost_a_finalist)
                continue;
            const Verdict verdict = confirm_all(std::move(finalists));
            if (verdict.empty())
                continue;
            if (result == Race::finished)
                ledger_.save_verdict(verdict);
            else
                ledger_.notice(
                    "the closing race could not finish, so the finalists are ranked by the search's "
                    "own times; the next tuning races them again");
            return verdict;
        }
        return {};
    }

private:
    enum class Race : std::uint8_t { finished, unfinished, lost_a_finalist };

    std::optional<Report> run(Task task, std::span<const Trial> trials, std::shared_ptr<const Bench> bench)
    {
        Job job{.task = task, .bench = std::move(bench), .keep_arrays = arrays_to_keep(options_.workspace)};
        for (const Trial& trial : trials) {
            job.candidates.push_back({trial.config, problem_.plan(trial.config)});
            job.known_time_ms = std::max(job.known_time_ms, trial.outcome.time_ms);
        }
        evaluator_.submit(std::move(job));
        while (!ledger_.is_cancelled()) {
            if (auto report = ledger_.wait(evaluator_, std::chrono::milliseconds(100)))
                return report;
            ledger_.show_progress({.is_racing = true});
        }
        evaluator_.cancel();
        return std::nullopt;
    }

    /// Gives the finalists their new times.
    Race race(std::vector<Trial>& finalists, const std::shared_ptr<const Bench>& bench)
    {
        auto report = run(Task::race, finalists, bench);
        if (!report)
            return Race::unfinished;
        Race result = Race::finished;
        for (std::size_t i = 0; i < finalists.size(); ++i) {
            Outcome& raced = report->outcomes[i];
            if (!raced.is_ok()) {
                ledger_.disqualify(finalists[i].config, std::move(raced), "in the final race");
                return Race::lost_a_finalist;
            }
            if (raced.samples_ms.empty()) {
                result = Race::unfinished;
                continue;
            }
            Outcome outcome = finalists[i].outcome;
            outcome.time_ms = raced.time_ms;
            outcome.samples_ms = std::move(raced.samples_ms);
            ledger_.score(finalists[i].config, outcome);
            if (!outcome.costs.empty())
                finalists[i].outcome = std::move(outcome);
        }
        return result;
    }

    /// The first of those that the verdict offers which has not passed the final checks.
    [[nodiscard]] const Trial* next_to_confirm(const Verdict& verdict) const
    {
        std::vector<const Trial*> offered;
        for (const Finalist& finalist : verdict)
            if (offered.empty() || finalist.is_tied)
                offered.push_back(ledger_.find(problem_.space().find(finalist.config).value()));
        for (const std::size_t index : front_of(problem_, ledger_.trials(), verdict))
            offered.push_back(&ledger_.trials()[index]);
        const auto next =
            std::ranges::find(offered, false, [](const Trial* trial) { return trial->outcome.is_confirmed; });
        return next == offered.end() ? nullptr : *next;
    }

    /// Empty if the leaders have all failed: those that were no match for them then deserve a race.
    Verdict confirm_all(std::vector<Trial> finalists)
    {
        while (!ledger_.is_cancelled() && ledger_.best() != nullptr &&
               std::ranges::count(finalists, ledger_.best()->config, &Trial::config) > 0) {
            Verdict verdict = rank_finalists(problem_, ledger_, finalists);
            const Trial* next = next_to_confirm(verdict);
            if (next == nullptr)
                return verdict;
            confirm(*next);
            std::erase_if(finalists,
                          [&](const Trial& trial) { return !ledger_.find(trial.config)->outcome.is_ok(); });
        }
        return {};
    }

    void confirm(const Trial& trial)
    {
        auto report = run(Task::confirm, std::span(&trial, 1), fresh_bench_);
        if (!report)
            return;
        Outcome& outcome = report->outcomes[0];
        if (!report->outputs.empty())
            ledger_.notice(
                save_workspace(options_.workspace, problem_, trial.config, *fresh_bench_, *report));
        if (outcome.is_ok())
            ledger_.confirm(trial.config, std::move(outcome.doubts));
        else
            ledger_.disqualify(trial.config, std::move(outcome), "on fresh inputs");
    }

    const Problem& problem_;
    Evaluator& evaluator_;
    Ledger& ledger_;
    const TunerOptions& options_;
    std::shared_ptr<const Bench> fresh_bench_;
};

}  // namespace

Verdict hold_final(const Problem& problem, Evaluator& evaluator, Ledger& ledger,
                   const std::shared_ptr<const Bench>& bench, const TunerOptions& options)
{
    return Final(problem, evaluator, ledger, options).hold(bench);
}

std::vector<std::size_t> front_of(const Problem& problem, const std::vector<Trial>& trials,
                                  const Verdict& verdict)
{
    if (problem.info().objectives.size() < 2)
        return {};
    std::vector<std::vector<double>> costs;
    costs.reserve(trials.size());
    for (const Trial& trial : trials)
        costs.push_back(trial.outcome.costs);
    // By the search's times alone, the winner of the race could be off the front.
    for (const Finalist& finalist : verdict) {
        const auto trial = std::ranges::find(trials, problem.space().find(finalist.config), &Trial::config);
        costs.at(trial - trials.begin()) = finalist.outcome.costs;
    }
    return pareto_front(costs);
}

Verdict verdict_without_race(const Problem& problem, const Ledger& ledger)
{
    Verdict verdict = rank_finalists(problem, ledger, pick_finalists(problem, ledger));
    // An unchecked tie must not borrow the standing of a winner that was checked.
    for (Finalist& finalist : verdict)
        finalist.is_tied &= finalist.outcome.is_confirmed || !verdict.front().outcome.is_confirmed;
    return verdict;
}

}  // namespace hone::detail
