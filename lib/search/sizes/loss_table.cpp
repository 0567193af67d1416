#include "search/sizes/loss_table.hpp"

#include <algorithm>
#include <cmath>

#include "base/vector_of.hpp"
#include "plan/size_point.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_neighbours = 32;
/// For a configuration that no size nearby has tried, and the most that any estimate says.
constexpr double unknown_loss = 1;
/// A search left the configuration out because it did not look good, and less is known the further one looks.
constexpr double doubt = 0.02, doubt_per_distance = 0.05;

}  // namespace

double loss_of(double cost, double best_cost)
{
    if (cost <= best_cost)
        return 0;
    return cost * best_cost > 0 ? std::abs(std::log(cost / best_cost)) : unknown_loss;
}

LossTable::LossTable(std::vector<Variables> sizes, std::vector<std::vector<std::optional<double>>> measured)
    : sizes_(std::move(sizes)), measured_(std::move(measured))
{
    const auto points = vector_of(sizes_, [](const Variables& size) { return SizePoint(size); });
    for (const SizePoint& point : points) {
        std::vector<std::pair<double, std::size_t>> all,
            &nearest = nearest_.emplace_back(std::min(max_neighbours, points.size()));
        all.reserve(points.size());
        for (const SizePoint& other : points)
            all.emplace_back(point.compare(other).distance, all.size());
        std::ranges::partial_sort_copy(all, nearest);
    }
}

Losses LossTable::completed(std::span<const std::size_t> sizes) const
{
    std::vector<bool> is_given(sizes_.size());
    for (const std::size_t size : sizes)
        is_given[size] = true;
    const auto estimate = [&](std::size_t size, std::size_t config) {
        double sum = 0, count = 0;
        for (const auto& [distance, other] : nearest_[size]) {
            if (const double loss = measured_[other][config].value_or(ruled_out);
                is_given[other] && loss != ruled_out && count < 2) {
                sum += loss + doubt + doubt_per_distance * distance;
                ++count;
            }
        }
        return count > 0 ? std::min(sum / count, unknown_loss) : unknown_loss;
    };
    Losses losses;
    for (const std::size_t size : sizes) {
        std::vector<double>& row = losses.emplace_back();
        for (const std::optional<double>& loss : measured_[size])
            row.push_back(loss ? *loss : estimate(size, row.size()));
    }
    return losses;
}

}  // namespace hone::detail
