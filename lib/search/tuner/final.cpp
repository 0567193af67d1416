#include "search/tuner/final.hpp"

#include <algorithm>
#include <cmath>

#include "plan/pareto.hpp"
#include "plan/timing/statistics.hpp"
#include "search/tuner/diagnosis.hpp"
#include "search/tuner/other_sizes.hpp"
#include "search/tuner/workspace.hpp"

namespace hone::detail {
namespace {

/// An objective's cost had the trial taken another time.
double cost_at(const TrialLog& trial_log, const Trial& trial, double time_ms, std::size_t objective)
{
    Outcome outcome = trial.outcome;
    outcome.time_ms = time_ms;
    trial_log.score(trial.config, outcome);
    return (outcome.costs.empty() ? trial.outcome : outcome).costs[objective];
}

/// The costs that a trial's samples allow, with its time widened by `slack` each way.
Interval cost_interval(const TrialLog& trial_log, const Trial& trial, double slack, std::size_t objective = 0)
{
    const auto& samples = trial.outcome.samples_ms;
    const double time_ms = trial.outcome.time_ms;
    const Interval times = samples.empty() ? Interval{time_ms, time_ms} : median_interval(samples);
    const double fast = cost_at(trial_log, trial, std::min(times.low, time_ms * (1 - slack)), objective);
    const double slow = cost_at(trial_log, trial, std::max(times.high, time_ms * (1 + slack)), objective);
    return {std::min(fast, slow), std::max(fast, slow)};
}

/// The best few whose noise leaves them a chance, then the default configuration.
std::vector<Trial> pick_finalists(const Problem& problem, const TrialLog& trial_log)
{
    constexpr std::size_t most = 8;
    constexpr double slack = 0.25;
    std::vector<const Trial*> good;
    for (const Trial& trial : trial_log.trials())
        if (!trial.outcome.costs.empty())
            good.push_back(&trial);
    const std::size_t count = std::min(most, good.size());
    std::partial_sort(good.begin(), good.begin() + static_cast<std::ptrdiff_t>(count), good.end(),
                      [](const Trial* left, const Trial* right) {
                          return std::tie(left->outcome.costs, left) < std::tie(right->outcome.costs, right);
                      });
    good.resize(count);

    const Trial* standard = trial_log.find(problem.default_config());
    std::vector<Trial> finalists;
    for (const Trial* trial : good)
        if (trial != standard &&
            cost_interval(trial_log, *trial, slack).overlaps(cost_interval(trial_log, *good[0], slack)))
            finalists.push_back(*trial);
    if (standard != nullptr && !standard->outcome.costs.empty())
        finalists.push_back(*standard);
    return finalists;
}

/// Whether `trial` would do as well: no objective shows it to be worse.
bool is_level_with(const TrialLog& trial_log, const Trial& trial, const Trial& winner)
{
    // Within half a percent, which one leads changes from day to day, however tight the samples.
    constexpr double tie_slack = 0.0025;
    for (std::size_t objective = 0; objective < winner.outcome.costs.size(); ++objective)
        if (cost_interval(trial_log, trial, tie_slack, objective).low >
            cost_interval(trial_log, winner, tie_slack, objective).high)
            return false;
    return true;
}

Ranking rank_finalists(const Problem& problem, const TrialLog& trial_log, std::vector<Trial> finalists)
{
    std::stable_sort(finalists.begin(), finalists.end(), [](const Trial& left, const Trial& right) {
        return left.outcome.costs < right.outcome.costs;
    });
    Ranking ranking;
    for (const Trial& trial : finalists) {
        const auto& samples = trial.outcome.samples_ms;
        const double time_ms = trial.outcome.time_ms;
        const Interval times = samples.empty() ? Interval{time_ms, time_ms} : median_interval(samples);
        ranking.push_back({.config = problem.space().values(trial.config),
                           .outcome = trial.outcome,
                           .low_ms = times.low,
                           .high_ms = times.high,
                           .is_tied = !ranking.empty() && is_level_with(trial_log, trial, finalists[0]),
                           .is_default = trial.config == problem.default_config()});
        const Outcome& latest = trial_log.find(trial.config)->outcome;
        ranking.back().outcome.is_confirmed = latest.is_confirmed;
        ranking.back().outcome.doubts = latest.doubts;
    }
    return ranking;
}

class Final {
public:
    Final(const Problem& problem, Evaluator& evaluator, TrialLog& trial_log, const TunerOptions& options)
        : problem_(problem), evaluator_(evaluator), trial_log_(trial_log), options_(options),
          other_sizes_(problem, evaluator, trial_log, options),
          fresh_workload_(trial_log.make_workload(Random(options.search.seed, 1).next()))
    {
    }

    Ranking hold(const std::shared_ptr<const SharedWorkload>& workload)
    {
        while (trial_log_.best() != nullptr && !trial_log_.is_cancelled()) {
            std::vector<Trial> finalists = trial_log_.stored_finalists();
            Race result = Race::finished;
            if (finalists.empty()) {
                finalists = pick_finalists(problem_, trial_log_);
                if (options_.has_short_race && finalists.size() > 4)
                    finalists.erase(finalists.begin() + 3, finalists.end() - 1);
                result = pass_other_sizes(finalists) ? race(finalists, workload) : Race::lost_a_finalist;
            }
            if (result == Race::lost_a_finalist)
                continue;
            Ranking ranking = confirm_all(std::move(finalists));
            if (ranking.empty())
                continue;
            if (const auto doubt = explain_lone_reference(problem_, trial_log_.trials()))
                ranking.front().outcome.doubts.push_back(*doubt);
            if (result == Race::finished)
                trial_log_.save_ranking(ranking);
            else
                trial_log_.notice(
                    "the closing race could not finish, so the finalists are ranked by the search's "
                    "own times; the next tuning races them again");
            return ranking;
        }
        return {};
    }

private:
    enum class Race : std::uint8_t { finished, unfinished, lost_a_finalist };

    std::optional<JobResult> run(Task task, std::span<const Trial> trials,
                                 std::shared_ptr<const SharedWorkload> workload)
    {
        Job job{
            .task = task, .workload = std::move(workload), .keep_arrays = arrays_to_keep(options_.workspace)};
        for (const Trial& trial : trials) {
            job.candidates.push_back({trial.config, problem_.plan(trial.config)});
            job.known_time_ms = std::max(job.known_time_ms, trial.outcome.time_ms);
        }
        evaluator_.submit(std::move(job));
        while (!trial_log_.is_cancelled()) {
            if (auto job_result = trial_log_.wait(evaluator_, std::chrono::milliseconds(100)))
                return job_result;
            trial_log_.show_progress({.is_racing = true});
        }
        evaluator_.cancel();
        return std::nullopt;
    }

    /// Disqualifies those that do not.
    bool pass_other_sizes(std::span<const Trial> trials)
    {
        std::vector<ValueIndices> configs;
        for (const Trial& trial : trials)
            if (!trial.outcome.is_confirmed)
                configs.push_back(trial.config);
        std::vector<OtherSizes::Failure> failures = other_sizes_.check(std::move(configs));
        for (auto& [config, outcome, when] : failures)
            trial_log_.disqualify(config, std::move(outcome), when);
        return failures.empty() && !trial_log_.is_cancelled();
    }

    /// Gives the finalists their new times.
    Race race(std::vector<Trial>& finalists, const std::shared_ptr<const SharedWorkload>& workload)
    {
        auto job_result = run(Task::race, finalists, workload);
        if (!job_result)
            return Race::unfinished;
        Race result = Race::finished;
        for (std::size_t i = 0; i < finalists.size(); ++i) {
            Outcome& raced = job_result->outcomes[i];
            if (!raced.is_ok()) {
                trial_log_.disqualify(finalists[i].config, std::move(raced), "in the final race");
                return Race::lost_a_finalist;
            }
            if (raced.samples_ms.empty()) {
                result = Race::unfinished;
                continue;
            }
            Outcome outcome = finalists[i].outcome;
            outcome.time_ms = raced.time_ms;
            outcome.samples_ms = std::move(raced.samples_ms);
            trial_log_.score(finalists[i].config, outcome);
            if (!outcome.costs.empty())
                finalists[i].outcome = std::move(outcome);
        }
        return result;
    }

    /// The first of those that the ranking offers which has not passed the final checks.
    [[nodiscard]] const Trial* next_to_confirm(const Ranking& ranking) const
    {
        std::vector<const Trial*> offered;
        for (const Finalist& finalist : ranking)
            if (offered.empty() || finalist.is_tied)
                offered.push_back(trial_log_.find(problem_.space().find(finalist.config).value()));
        for (const std::size_t index : front_of(problem_, trial_log_.trials(), ranking))
            offered.push_back(&trial_log_.trials()[index]);
        const auto next =
            std::ranges::find(offered, false, [](const Trial* trial) { return trial->outcome.is_confirmed; });
        return next == offered.end() ? nullptr : *next;
    }

    /// Empty if the leaders have all failed: those that were no match for them then deserve a race.
    Ranking confirm_all(std::vector<Trial> finalists)
    {
        while (!trial_log_.is_cancelled() && trial_log_.best() != nullptr &&
               std::ranges::count(finalists, trial_log_.best()->config, &Trial::config) > 0) {
            Ranking ranking = rank_finalists(problem_, trial_log_, finalists);
            const Trial* next = next_to_confirm(ranking);
            if (next == nullptr)
                return ranking;
            confirm(*next);
            std::erase_if(finalists, [&](const Trial& trial) {
                return !trial_log_.find(trial.config)->outcome.is_ok();
            });
        }
        return {};
    }

    void confirm(const Trial& trial)
    {
        if (!pass_other_sizes(std::span(&trial, 1)))
            return;
        auto job_result = run(Task::confirm, std::span(&trial, 1), fresh_workload_);
        if (!job_result)
            return;
        Outcome& outcome = job_result->outcomes[0];
        if (!job_result->outputs.empty())
            trial_log_.notice(
                save_workspace(options_.workspace, problem_, trial.config, *fresh_workload_, *job_result));
        if (outcome.is_ok())
            trial_log_.confirm(trial.config, std::move(outcome.doubts));
        else
            trial_log_.disqualify(trial.config, std::move(outcome), "on fresh inputs");
    }

    const Problem& problem_;
    Evaluator& evaluator_;
    TrialLog& trial_log_;
    const TunerOptions& options_;
    OtherSizes other_sizes_;
    std::shared_ptr<const SharedWorkload> fresh_workload_;
};

}  // namespace

Ranking hold_final(const Problem& problem, Evaluator& evaluator, TrialLog& trial_log,
                   const std::shared_ptr<const SharedWorkload>& workload, const TunerOptions& options)
{
    return Final(problem, evaluator, trial_log, options).hold(workload);
}

std::vector<std::size_t> front_of(const Problem& problem, const std::vector<Trial>& trials,
                                  const Ranking& ranking)
{
    if (problem.info().objectives.size() < 2)
        return {};
    std::vector<std::vector<double>> costs;
    costs.reserve(trials.size());
    for (const Trial& trial : trials)
        costs.push_back(trial.outcome.costs);
    // By the search's times alone, the winner of the race could be off the front.
    for (const Finalist& finalist : ranking) {
        const auto trial = std::ranges::find(trials, problem.space().find(finalist.config), &Trial::config);
        costs.at(trial - trials.begin()) = finalist.outcome.costs;
    }
    return pareto_front(costs);
}

Ranking ranking_without_race(const Problem& problem, const TrialLog& trial_log)
{
    Ranking ranking = rank_finalists(problem, trial_log, pick_finalists(problem, trial_log));
    // An unchecked tie must not borrow the standing of a winner that was checked.
    for (Finalist& finalist : ranking)
        finalist.is_tied &= finalist.outcome.is_confirmed || !ranking.front().outcome.is_confirmed;
    return ranking;
}

}  // namespace hone::detail
