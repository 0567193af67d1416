#pragma once

#include "tuner/ledger.hpp"

namespace hone::detail {

/// Races the leaders and the default configuration, then checks the winner on inputs that it has not seen. A
/// finalist that fails either is recorded as failed, and the next takes its place. Empty if cancelled.
[[nodiscard]] Verdict hold_final(const Problem& problem, Evaluator& evaluator, Ledger& ledger,
                                 const std::shared_ptr<const Bench>& bench, const TunerOptions& options);

/// The verdict that the search's own measurements give.
[[nodiscard]] Verdict verdict_without_race(const Problem& problem, const Ledger& ledger);

}  // namespace hone::detail
