#include "store/record.hpp"

#include <algorithm>

#include "os/file.hpp"

namespace hone::detail {
namespace {

Winner winner_from(const ProblemInfo& info, const Configuration& config, const Outcome& outcome)
{
    return {.problem = info,
            .config = config,
            .time_ms = outcome.time_ms,
            .interval_ms = outcome.samples_ms.empty() ? Interval{outcome.time_ms, outcome.time_ms}
                                                      : median_interval(outcome.samples_ms),
            .verified = outcome.verified,
            .metrics = outcome.metrics};
}

std::optional<Winner> verdict_winner(const ProblemInfo& info, const Verdict& verdict)
{
    if (verdict.empty())
        return std::nullopt;
    const Finalist& first = verdict.front();
    Winner winner = winner_from(info, first.config, first.outcome);
    if (first.high_ms > 0)
        winner.interval_ms = {first.low_ms, first.high_ms};
    for (const Finalist& finalist : verdict) {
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
Verdict sound_verdict(const Store& store, ProblemId problem, std::optional<RunId> as_of)
{
    Verdict verdict = store.verdict(problem, as_of);
    std::erase_if(verdict, [&](const Finalist& finalist) {
        return !finalist.outcome.is_ok() || store.has_failed(problem, finalist.config, as_of);
    });
    return verdict;
}

}  // namespace

ProblemRecord read_record(const Store& store, const StoredProblem& problem, std::optional<RunId> as_of)
{
    return {problem.info, problem.parameters, store.results(problem.id, as_of),
            sound_verdict(store, problem.id, as_of)};
}

std::optional<Winner> winner_of(const ProblemRecord& record)
{
    return record.verdict.empty() ? cheapest(record.info, record.results)
                                  : verdict_winner(record.info, record.verdict);
}

std::optional<Winner> winner_of(const Store& store, const StoredProblem& problem, std::optional<RunId> as_of)
{
    const Verdict verdict = sound_verdict(store, problem.id, as_of);
    std::optional<Winner> winner = verdict.empty() ? cheapest(problem.info, store.results(problem.id, as_of))
                                                   : verdict_winner(problem.info, verdict);
    if (winner)
        winner->seed = problem.seed;
    return winner;
}

std::vector<Winner> read_winners(const std::filesystem::path& path)
{
    std::vector<Winner> winners;
    if (is_database(path)) {
        const Store store(path, Store::Access::read);
        for (const StoredProblem& problem : store.problems())
            if (std::optional<Winner> winner = winner_of(store, problem))
                winners.push_back(std::move(*winner));
    } else {
        for (Standing& standing : parse_winners(read_file(path), path.string()))
            if (standing.winner)
                winners.push_back(std::move(*standing.winner));
    }
    return winners;
}

}  // namespace hone::detail
