#include "search/replay/score.hpp"

#include <cmath>
#include <numeric>

namespace hone::detail {

MeanScore mean_over_runs(std::span<const double> scores)
{
    const auto count = static_cast<double>(scores.size());
    const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / count;
    if (scores.size() < 2)
        return {mean};
    double squares = 0;
    for (const double score : scores)
        squares += (score - mean) * (score - mean);
    return {mean, std::sqrt(squares / (count - 1) / count)};
}

MeanScore mean_over_recordings(std::span<const MeanScore> scores)
{
    const auto count = static_cast<double>(scores.size());
    double sum = 0;
    double variance = 0;
    bool has_errors = true;
    for (const MeanScore& score : scores) {
        sum += score.mean;
        variance += std::pow(score.standard_error.value_or(0), 2);
        has_errors &= score.standard_error.has_value();
    }
    return {sum / count, has_errors ? std::optional(std::sqrt(variance) / count) : std::nullopt};
}

}  // namespace hone::detail
