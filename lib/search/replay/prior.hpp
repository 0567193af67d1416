#pragma once

#include <optional>
#include <span>
#include <string>

#include "plan/recording.hpp"
#include "search/strategies/strategy.hpp"

namespace hone::detail {

/// What results of another problem are worth to a search.
struct PriorMatch {
    std::optional<Prior> prior;
    /// Why there is none, or how it falls short; empty for a full match. It reads on from the source's name:
    /// "'old.json' " + remark.
    std::string remark;
};

/// Matches parameters by name, and needs at least half of those that vary in `space`. The others get random
/// values; of results that then coincide, the best stands. Results that lack the objective are judged by
/// time.
[[nodiscard]] PriorMatch match_prior(std::span<const RecordedResult> results, const Space& space,
                                     const Objective& objective);

}  // namespace hone::detail
