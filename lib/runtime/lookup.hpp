#pragma once

#include <span>
#include <vector>

#include "hone/choice.hpp"
#include "results/store/record.hpp"

namespace hone::detail {

/// A stored winner, as a guess for a problem.
struct Guess {
    const Winner* winner = nullptr;
    Match match = Match::exact;
};

/// The winners of the problem's name on devices of its type, the most fitting first: by Match, then by device
/// (this model, this vendor, any), then by size. Of equals, the later in `winners` comes first.
[[nodiscard]] std::vector<Guess> rank_winners(const ProblemInfo& problem, std::span<const Winner> winners);

/// The last of `entries` that is of this very kernel, size and model of device. Null if there is none.
[[nodiscard]] const WinnerEntry* entry_here(const ProblemInfo& problem, std::span<const WinnerEntry> entries);

/// Throws InputError if tuning found the configuration wrong there, or found some wrong and none right.
void require_not_wrong(const WinnerEntry* here, const Configuration& config);

/// The sum of |log(a / b)| over the variables. Text, a flag or a rank that differs outweighs any size.
[[nodiscard]] double size_distance(const Variables& left, const Variables& right);

/// `values`, with defaults for the parameters that they leave out, and without those that the problem lacks.
/// Throws InputError with the reason if that is not valid.
[[nodiscard]] ValueIndices adopt_config(const Problem& problem, const Configuration& values);

}  // namespace hone::detail
