#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace hone {

/// What a virtual size is folded within. What is left empty is the device's, and a list of fewer than three
/// numbers leaves a launch only that many dimensions.
struct LaunchLimits {
    std::vector<std::uint64_t> max_groups{};             ///< in each dimension of a launch
    std::vector<std::uint64_t> max_work_item_sizes{};    ///< the sides of a work-group; at most the device's
    std::optional<std::uint64_t> max_work_group_size{};  ///< its items; likewise
};

}  // namespace hone
