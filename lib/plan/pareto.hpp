#pragma once

#include <cstddef>
#include <vector>

namespace hone::detail {

/// The indices of the points that no other beats in every cost, ordered by the first. Skips empty points.
[[nodiscard]] std::vector<std::size_t> pareto_front(const std::vector<std::vector<double>>& costs);

}  // namespace hone::detail
