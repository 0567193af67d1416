#pragma once

#include "results/store/record.hpp"

namespace hone::detail {

/// One size of a campaign on one model of device, as it was tuned.
struct TunedSize {
    WinnerEntry entry;
    std::vector<StoredResult> results;  ///< with the race's times where they raced
    const Space* space = nullptr;       ///< null if it is not known
};

/// A ratio to each size's own winner, in the first objective. 1 is no loss.
struct Attainment {
    double geometric_mean = 1;
    double least = 1;
    Variables least_at{};
    std::size_t estimated = 0;  ///< sizes where the chosen configuration was never timed
};

struct FewConfigs {
    /// Each has the best of the kept configurations, and the rule. A size where none was timed has no entry.
    std::vector<WinnerEntry> entries;
    std::shared_ptr<const SelectionRule> rule;  ///< null if no size has a winner
    std::size_t size_count = 0;
    Attainment tuned;
    std::optional<Attainment> left_out;  ///< by cross-validation; nothing with one size
};

/// Keeps the `count` configurations that together lose least, and fits a rule that picks among them. Each has
/// passed the final checks at some size, and was wrong at none. The rule reads none of the `ignored`
/// variables.
[[nodiscard]] FewConfigs keep_few_configs(const std::vector<TunedSize>& sizes, std::size_t count,
                                          std::span<const std::string> ignored = {});

}  // namespace hone::detail
