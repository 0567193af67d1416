#pragma once

#include <optional>
#include <span>
#include <vector>

namespace hone::detail {

/// Watches repeated measurements of one control configuration for a device that changes speed.
class DriftWatch {
public:
    /// The first measurement is the baseline. Returns the present time over the baseline's once two in a row
    /// differ from it in the same direction, by more than 5% and more than their noise.
    [[nodiscard]] std::optional<double> add(std::span<const double> samples_ms);

private:
    std::vector<double> baseline_ms_;
    int last_direction_ = 0;
};

}  // namespace hone::detail
