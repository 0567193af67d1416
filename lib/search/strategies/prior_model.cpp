#include "search/strategies/prior_model.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "search/strategies/merit.hpp"

namespace hone::detail {
namespace {

bool is_near(const ValueIndices& config, const ValueIndices& other)
{
    return std::inner_product(config.begin(), config.end(), other.begin(), 0, std::plus{},
                              std::not_equal_to{}) <= 2;
}

/// Those that no change of two parameters improves. `order` has the best first.
std::vector<ValueIndices> peaks_of(const Prior& prior, std::span<const std::size_t> order)
{
    constexpr std::size_t max_peaks = 12, max_looked_at = 2000;
    std::vector<ValueIndices> peaks;
    for (std::size_t rank = 0; rank < std::min(order.size(), max_looked_at) && peaks.size() < max_peaks;
         ++rank) {
        const Prior::Point& point = prior.points[order[rank]];
        if (point.cost && std::ranges::none_of(order.first(rank), [&](std::size_t better) {
                return is_near(point.config, prior.points[better].config);
            }))
            peaks.push_back(point.config);
    }
    return peaks;
}

}  // namespace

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
    peaks_ = peaks_of(prior, order);

    if (space.is_listed() && static_cast<double>(measured_.size()) == space.count())
        return;

    // The model sees the best few and a sample of the rest.
    auto rest = std::span(order).subspan(std::min(order.size(), max_points / 4));
    random.shuffle(rest);
    order.resize(std::min(order.size(), max_points));
    std::vector<FeaturePoint> points(order.size());
    std::vector<const FeaturePoint*> addresses;
    std::vector<float> targets;
    for (std::size_t i = 0; i < order.size(); ++i) {
        points[i] = features.of(prior.points[order[i]].config);
        addresses.push_back(&points[i]);
        targets.push_back(merits[order[i]]);
    }
    mean_ = mean_of(targets);
    deviation_ = standardise(targets);
    model_.condition(addresses, targets);
    for (int step = 0; step < 20; ++step) {
        model_.adapt();
        model_.condition(addresses, targets);
    }
}

float PriorModel::merit(const ValueIndices& config, const FeaturePoint& point) const
{
    if (const auto found = measured_.find(config); found != measured_.end())
        return found->second;
    return std::clamp(mean_ + deviation_ * model_.mean_at(point), 0.0F, 1.0F);
}

}  // namespace hone::detail
