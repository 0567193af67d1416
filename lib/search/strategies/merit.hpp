#pragma once

#include <optional>
#include <span>
#include <vector>

namespace hone::detail {

/// Costs as shares of the best: 1 for the lowest, and down toward 0. For times that is the relative speed,
/// which spreads out the good results and bunches the bad ones, whose differences do not matter. A failure
/// counts as the worst success, or as half of it if that is also the best.
[[nodiscard]] std::vector<float> merits_of(std::span<const std::optional<double>> costs);

/// Shifts and scales to a mean of 0 and a deviation of 1, and returns the deviation that they had.
float standardise(std::vector<float>& values);

[[nodiscard]] float mean_of(std::span<const float> values);

}  // namespace hone::detail
