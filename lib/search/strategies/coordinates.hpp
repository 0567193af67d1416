#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "hone/value.hpp"

namespace hone::detail {

/// The index of the value of `parameter` that is nearest to a fractional index.
[[nodiscard]] inline std::uint32_t nearest_index(double position, const Parameter& parameter)
{
    const auto last = static_cast<double>(parameter.values.size() - 1);
    return static_cast<std::uint32_t>(std::round(std::clamp(position, 0.0, last)));
}

}  // namespace hone::detail
