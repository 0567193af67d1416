#pragma once

#include <optional>
#include <vector>

#include "store/store.hpp"
#include "store/winner.hpp"

namespace hone::detail {

/// All that a database holds about one problem.
struct ProblemRecord {
    ProblemInfo info;
    std::vector<Parameter> parameters;
    std::vector<StoredResult> results;
    Verdict verdict;
};

[[nodiscard]] ProblemRecord read_record(const Store& store, const StoredProblem& problem,
                                        std::optional<RunId> as_of = {});

/// The verdict's winner, else the result with the lowest costs. A configuration whose latest result is a
/// failure never wins.
[[nodiscard]] std::optional<Winner> winner_of(const ProblemRecord& record);

/// The same, but it reads the problem's results only if no verdict stands.
[[nodiscard]] std::optional<Winner> winner_of(const Store& store, const StoredProblem& problem,
                                              std::optional<RunId> as_of = {});

}  // namespace hone::detail
