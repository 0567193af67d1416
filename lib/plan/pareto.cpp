#include "plan/pareto.hpp"

#include <algorithm>
#include <functional>

namespace hone::detail {

std::vector<std::size_t> pareto_front(const std::vector<std::vector<double>>& costs)
{
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < costs.size(); ++i)
        if (!costs[i].empty())
            order.push_back(i);
    // In this order a point can be beaten only by one before it.
    std::stable_sort(order.begin(), order.end(),
                     [&](auto left, auto right) { return costs[left] < costs[right]; });

    std::vector<std::size_t> front;
    for (const std::size_t point : order) {
        const auto beats_it = [&](std::size_t other) {
            return costs[other] != costs[point] &&
                   std::ranges::equal(costs[other], costs[point], std::less_equal{});
        };
        if (std::none_of(front.rbegin(), front.rend(), beats_it))
            front.push_back(point);
    }
    return front;
}

}  // namespace hone::detail
