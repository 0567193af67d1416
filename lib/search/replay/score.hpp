#pragma once

#include <optional>
#include <span>

namespace hone::detail {

struct MeanScore {
    double mean = 0;
    std::optional<double> standard_error;  ///< nothing for a single run
};

/// Of at least one run.
[[nodiscard]] MeanScore mean_over_runs(std::span<const double> scores);

/// Of at least one recording. The recordings are taken as given, so the error is that of the seeds alone.
[[nodiscard]] MeanScore mean_over_recordings(std::span<const MeanScore> scores);

}  // namespace hone::detail
