#pragma once

#include "tuner/ledger.hpp"

namespace hone::detail {

/// Races the leaders and the default configuration, unless a stored race still stands. Then gives the final
/// checks, on inputs that they have not seen, to all that will be offered: the winner, its ties and the
/// Pareto front. One that fails is recorded as failed, and the next takes its place. Stores the verdict if
/// the race was finished. Empty if cancelled.
[[nodiscard]] Verdict hold_final(const Problem& problem, Evaluator& evaluator, Ledger& ledger,
                                 const std::shared_ptr<const Bench>& bench, const TunerOptions& options);

/// The trials that no other beats in every objective, by the race's times where they raced. None with a
/// single objective.
[[nodiscard]] std::vector<std::size_t> front_of(const Problem& problem, const std::vector<Trial>& trials,
                                                const Verdict& verdict);

/// The verdict that the search's own measurements give.
[[nodiscard]] Verdict verdict_without_race(const Problem& problem, const Ledger& ledger);

}  // namespace hone::detail
