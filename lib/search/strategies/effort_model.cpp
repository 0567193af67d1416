#include "search/strategies/effort_model.hpp"

#include <cmath>

#include "search/strategies/merit.hpp"

namespace hone::detail {

EffortModel::EffortModel(std::vector<FeatureWeight> weights)
    : model_({.weights = std::move(weights), .noise = 0.1F})
{
}

void EffortModel::add(FeaturePoint point, const PhaseTimes& spent)
{
    constexpr std::size_t max_results = 64;
    if (results_.size() == max_results)
        results_.pop_front();
    results_.emplace_back(std::move(point), spent);
}

void EffortModel::fit(std::size_t in_flight)
{
    if (results_.empty())
        return;
    std::vector<const FeaturePoint*> points;
    std::vector<float> logarithms;
    for (const auto& [point, spent] : results_) {
        const double milliseconds =
            spent.compile_ms / static_cast<double>(in_flight) + spent.verify_ms + spent.measure_ms;
        points.push_back(&point);
        logarithms.push_back(std::isfinite(milliseconds) && milliseconds > 0
                                 ? static_cast<float>(std::log1p(milliseconds))
                                 : 0);
    }
    const float typical = mean_of(logarithms);
    for (float& logarithm : logarithms)
        logarithm -= typical;
    model_.condition(points, logarithms);
}

double EffortModel::relative_effort(const FeaturePoint& point) const
{
    return std::exp(model_.mean_at(point));
}

}  // namespace hone::detail
