#include "search/strategies/prior_model.hpp"

#include <algorithm>
#include <numeric>

#include "search/strategies/merit.hpp"

namespace hone::detail {

PriorModel::PriorModel(const Prior& prior, const Space& space, const Features& features, Random& random)
    : model_({.weights = features.weights()})
{
    constexpr std::size_t favourite_count = 48;
    constexpr std::size_t max_points = 128;

    std::vector<std::optional<double>> costs;
    costs.reserve(prior.points.size());
    for (const Prior::Point& point : prior.points)
        costs.push_back(point.cost);
    const std::vector<float> merits = merits_of(costs);
    for (std::size_t i = 0; i < merits.size(); ++i)
        measured_.emplace(prior.points[i].config, merits[i]);

    std::vector<std::size_t> order(merits.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t index) { return merits[index]; });
    for (std::size_t i = 0; i < std::min(favourite_count, order.size()); ++i)
        if (costs[order[i]])
            favourites_.push_back(prior.points[order[i]].config);

    if (space.is_listed() && static_cast<double>(measured_.size()) == space.count())
        return;

    // The model sees the best few and a sample of the rest.
    auto rest = std::span(order).subspan(std::min(order.size(), max_points / 4));
    random.shuffle(rest);
    order.resize(std::min(order.size(), max_points));
    std::vector<FeaturePoint> points;
    std::vector<float> targets;
    for (const std::size_t index : order) {
        points.push_back(features.of(prior.points[index].config));
        targets.push_back(merits[index]);
    }
    fit(points, std::move(targets));
}

void PriorModel::fit(const std::vector<FeaturePoint>& points, std::vector<float> merits)
{
    mean_ = mean_of(merits);
    deviation_ = standardise(merits);
    std::vector<const FeaturePoint*> addresses;
    addresses.reserve(points.size());
    for (const FeaturePoint& point : points)
        addresses.push_back(&point);
    model_.condition(addresses, merits);
    for (int step = 0; step < 20; ++step) {
        model_.adapt();
        model_.condition(addresses, merits);
    }
}

float PriorModel::merit(const ValueIndices& config, const FeaturePoint& point) const
{
    if (const auto found = measured_.find(config); found != measured_.end())
        return found->second;
    return std::clamp(mean_ + deviation_ * model_.mean_at(point), 0.0F, 1.0F);
}

}  // namespace hone::detail
