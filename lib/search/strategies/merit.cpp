#include "search/strategies/merit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hone::detail {

std::vector<float> merits_of(std::span<const std::optional<double>> costs)
{
    std::vector<double> sorted;
    for (const auto& cost : costs)
        if (cost)
            sorted.push_back(*cost);
    if (sorted.empty())
        return std::vector<float>(costs.size());
    std::ranges::sort(sorted, std::greater{});
    const double best = sorted.back();
    const double worst = sorted.front();
    const auto merit = [&](double cost) {
        if (cost == best)
            return 1.0;
        if (best > 0)
            return best / cost;
        if (worst < 0)
            return cost / best;
        // Without a common sign only differences mean anything. The median's keeps outliers from setting the
        // scale, and halving keeps them finite.
        const double median = sorted[(sorted.size() - 1) / 2];
        const double typical = (median > best ? median : worst) / 2 - best / 2;
        return typical > 0 ? 1 / (1 + (cost / 2 - best / 2) / typical) : 1.0;
    };
    const double stand_in = worst == best ? 0.5 : merit(worst);

    std::vector<float> merits;
    merits.reserve(costs.size());
    for (const auto& cost : costs)
        merits.push_back(static_cast<float>(cost ? merit(*cost) : stand_in));
    return merits;
}

float standardise(std::vector<float>& values)
{
    const double mean = mean_of(values);
    double squares = 0;
    for (const float value : values)
        squares += (value - mean) * (value - mean);
    const double deviation = squares > 0 ? std::sqrt(squares / static_cast<double>(values.size())) : 1;
    for (float& value : values)
        value = static_cast<float>((value - mean) / deviation);
    return static_cast<float>(deviation);
}

float mean_of(std::span<const float> values)
{
    return static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0) /
                              static_cast<double>(values.size()));
}

}  // namespace hone::detail
