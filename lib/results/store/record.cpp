#include "results/store/record.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/os/file.hpp"

namespace hone::detail {
namespace {

Winner winner_from(const ProblemInfo& info, const Configuration& config, const Outcome& outcome)
{
    // Another tuner's time may be a mean, which can lie outside the interval of the median.
    const Interval interval = outcome.samples_ms.empty() ? Interval{outcome.time_ms, outcome.time_ms}
                                                         : median_interval(outcome.samples_ms);
    const bool provisional = is_provisional(info, outcome);
    return {
        .problem = info,
        .config = config,
        .time_ms = outcome.time_ms,
        .interval_ms = {std::min(interval.low, outcome.time_ms), std::max(interval.high, outcome.time_ms)},
        .verified = outcome.verified && !provisional,
        .metrics = outcome.metrics,
        .provisional = provisional,
        .doubts = outcome.doubts};
}

Winner ranking_winner(const ProblemInfo& info, const Ranking& ranking)
{
    const Finalist& first = ranking.front();
    Winner winner = winner_from(info, first.config, first.outcome);
    if (first.high_ms > 0)
        winner.interval_ms = {first.low_ms, first.high_ms};
    for (const Finalist& finalist : ranking) {
        if (finalist.is_tied && &finalist != &first)
            winner.ties.push_back(finalist.config);
        if (finalist.is_default)
            winner.default_ms = finalist.outcome.time_ms;
    }
    return winner;
}

std::optional<Winner> cheapest(const ProblemInfo& info, const std::vector<StoredResult>& results)
{
    const StoredResult* best = nullptr;
    for (const StoredResult& result : results)
        if (!result.outcome.costs.empty() && (best == nullptr || result.outcome.costs < best->outcome.costs))
            best = &result;
    return best != nullptr ? std::optional(winner_from(info, best->config, best->outcome)) : std::nullopt;
}

/// Another process may have seen a finalist fail while the race was being run.
Ranking sound_ranking(const Store& store, ProblemId problem, RunId as_of)
{
    Ranking ranking = store.ranking(problem, as_of);
    std::erase_if(ranking, [&](const Finalist& finalist) {
        return !finalist.outcome.is_ok() || store.has_failed(problem, finalist.config, as_of);
    });
    return ranking;
}

std::optional<ValueIndices> valid_config(const Problem& problem, const Configuration& values)
{
    const auto config = problem.space().find(values);
    return config && problem.space().is_valid(*config) ? config : std::nullopt;
}

bool is_better(const Outcome& one, const Outcome& other)
{
    return !one.costs.empty() && (other.costs.empty() || one.costs[0] < other.costs[0]);
}

/// Empty if the winner is now forbidden, or if the new scores put another finalist before it.
Ranking restated_ranking(const ProblemRecord& record, const Problem& problem)
{
    Ranking ranking;
    Outcome old_winner;
    for (Finalist finalist : record.ranking) {
        Outcome old = finalist.outcome;
        old.costs = costs_of(old, record.info.objectives);
        const bool is_valid = rescore(problem, finalist.config, finalist.outcome);
        if (ranking.empty()) {
            if (!is_valid || finalist.outcome.costs.empty())
                return {};
            old_winner = std::move(old);
        } else if (is_valid && is_better(finalist.outcome, ranking[0].outcome) &&
                   !is_better(old, old_winner)) {
            return {};
        }
        if (is_valid)
            ranking.push_back(std::move(finalist));
    }
    return ranking;
}

/// A race says nothing about a leader that was forbidden, or scored lower, when it was run.
bool has_leader_raced(const ProblemRecord& record)
{
    const auto leader = std::ranges::min_element(record.results, is_better, &StoredResult::outcome);
    return std::ranges::any_of(record.results, [&](const StoredResult& result) {
        return !is_better(leader->outcome, result.outcome) &&
               std::ranges::count(record.ranking, result.config, &Finalist::config) > 0;
    });
}

/// A winners file keeps six digits, and no observed values to compute a metric from.
bool has_same_objectives(const Winner& winner, const ProblemInfo& present, const Metrics& metrics)
{
    return std::ranges::equal(winner.problem.objectives, present.objectives,
                              [&](const Objective& old, const Objective& now) {
                                  const double* before = winner.metrics.find(old.name);
                                  const double* after = metrics.find(old.name);
                                  return old.name == now.name && old.maximize == now.maximize &&
                                         (before == nullptr || after == nullptr ||
                                          std::abs(*after - *before) <= 1e-4 * std::abs(*before));
                              });
}

}  // namespace

bool is_provisional(const ProblemInfo& info, const Outcome& outcome)
{
    // Another tuner's result claims no check at all, so it has none left to meet.
    return !outcome.is_confirmed && (outcome.verified || !info.identity.contains("imported"));
}

bool rescore(const Problem& problem, const Configuration& config, Outcome& outcome)
{
    const auto valid = valid_config(problem, config);
    if (!valid)
        return false;
    if (outcome.is_ok())
        outcome.metrics = problem.metrics(*valid, outcome.time_ms, outcome.observed);
    outcome.costs = costs_of(outcome, problem.info().objectives);
    return true;
}

ProblemRecord restate(ProblemRecord record, const Problem& problem)
{
    ProblemRecord present{record.info, problem.space().parameters(), {}, restated_ranking(record, problem)};
    present.info.metric_names = problem.info().metric_names;
    present.info.objectives = problem.info().objectives;
    for (StoredResult& result : record.results)
        if (rescore(problem, result.config, result.outcome))
            present.results.push_back(std::move(result));
    if (!has_leader_raced(present))
        present.ranking.clear();
    return present;
}

std::optional<std::string> restate(Winner& winner, const Problem& problem)
{
    const auto lapsed = [&](std::string_view cause) {
        return fmt::format("the winner {} no longer applies, since {}", to_string(winner.config), cause);
    };
    const auto config = valid_config(problem, winner.config);
    if (!config)
        return lapsed("the campaign now forbids it");
    Metrics metrics = problem.metrics(*config, winner.time_ms, {});
    if (!has_same_objectives(winner, problem.info(), metrics))
        return lapsed("the objective has changed");
    for (const std::string& name : problem.info().metric_names)
        if (!metrics.contains(name) && winner.metrics.contains(name))
            metrics.set(name, winner.metrics.at(name));
    winner.metrics = std::move(metrics);
    winner.problem.metric_names = problem.info().metric_names;
    std::erase_if(winner.ties, [&](const Configuration& tie) { return !valid_config(problem, tie); });
    return std::nullopt;
}

ProblemRecord read_record(const Store& store, const StoredProblem& problem, RunId as_of)
{
    return {problem.info, problem.parameters, store.results(problem.id, as_of),
            sound_ranking(store, problem.id, as_of)};
}

std::optional<Winner> winner_of(const ProblemRecord& record)
{
    return record.ranking.empty() ? cheapest(record.info, record.results)
                                  : ranking_winner(record.info, record.ranking);
}

std::optional<Winner> winner_of(const Store& store, const StoredProblem& problem, RunId as_of)
{
    const Ranking ranking = sound_ranking(store, problem.id, as_of);
    std::optional<Winner> winner = ranking.empty() ? cheapest(problem.info, store.results(problem.id, as_of))
                                                   : ranking_winner(problem.info, ranking);
    if (winner)
        winner->seed = problem.seed;
    return winner;
}

WinnerEntry winner_entry_of(const Store& store, const StoredProblem& problem, RunId as_of)
{
    return {problem.info, winner_of(store, problem, as_of), problem.seed,
            store.wrong_configs(problem.id, as_of)};
}

std::vector<WinnerEntry> read_winner_entries(const std::filesystem::path& path)
{
    if (!is_database(path))
        return parse_winners(read_file(path), path.string());
    std::vector<WinnerEntry> entries;
    const Store store(path, Store::Access::read);
    for (const StoredProblem& problem : store.problems())
        if (store.has_results(problem.id))
            entries.push_back(winner_entry_of(store, problem));
    return entries;
}

}  // namespace hone::detail
