#pragma once

#include <optional>
#include <vector>

#include "results/store/store.hpp"

namespace hone::detail {

/// All that a database holds about one problem.
struct ProblemRecord {
    ProblemInfo info;
    std::vector<Parameter> parameters;
    std::vector<StoredResult> results;
    Ranking ranking;
};

[[nodiscard]] ProblemRecord read_record(const Store& store, const StoredProblem& problem,
                                        RunId as_of = any_run);

/// The one gate: a result that is offered as a winner, or on a Pareto front, is verified only if it is not
/// this.
[[nodiscard]] bool is_provisional(const ProblemInfo& info, const Outcome& outcome);

/// Gives a stored outcome the problem's present metrics and costs. False if its configuration is not valid
/// now.
[[nodiscard]] bool rescore(const Problem& problem, const Configuration& config, Outcome& outcome);

/// The results that are valid for `problem`, scored by its metrics and objectives, which may have changed
/// since they were stored. The ranking stays only if it still holds.
[[nodiscard]] ProblemRecord restate(ProblemRecord record, const Problem& problem);

/// The same where only the winner is known. If it no longer applies, leaves it as it is and says why.
[[nodiscard]] std::optional<std::string> restate(Winner& winner, const Problem& problem);

/// The ranking's winner, else the result with the lowest costs. A configuration whose latest result is a
/// failure never wins.
[[nodiscard]] std::optional<Winner> winner_of(const ProblemRecord& record);

/// The same, but it reads the problem's results only if no ranking stands.
[[nodiscard]] std::optional<Winner> winner_of(const Store& store, const StoredProblem& problem,
                                              RunId as_of = any_run);

[[nodiscard]] WinnerEntry winner_entry_of(const Store& store, const StoredProblem& problem,
                                          RunId as_of = any_run);

}  // namespace hone::detail
