#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "hone/value.hpp"

namespace hone::detail {

/// How much worse a cost is than the best, as the logarithm of their ratio. Costs that are maximized are
/// negative.
[[nodiscard]] double loss_of(double cost, double best_cost);

/// The loss of a configuration that cannot run at a size.
inline constexpr double ruled_out = std::numeric_limits<double>::infinity();

using Losses = std::vector<std::vector<double>>;  ///< by size, then by configuration

/// What some configurations lose against each size's own winner.
class LossTable {
public:
    /// `measured` is by size, then by configuration, with nothing where one was not tried.
    LossTable(std::vector<Variables> sizes, std::vector<std::vector<std::optional<double>>> measured);

    [[nodiscard]] const std::vector<Variables>& sizes() const { return sizes_; }
    [[nodiscard]] const std::optional<double>& measured(std::size_t size, std::size_t config) const
    {
        return measured_[size][config];
    }

    /// Every loss at these sizes. One that was not measured is estimated, on the high side, from the nearest
    /// of them where it was.
    [[nodiscard]] Losses completed(std::span<const std::size_t> sizes) const;

private:
    std::vector<Variables> sizes_;
    std::vector<std::vector<std::optional<double>>> measured_;
    std::vector<std::vector<std::pair<double, std::size_t>>>
        nearest_;  ///< by size: others, with their distances
};

}  // namespace hone::detail
