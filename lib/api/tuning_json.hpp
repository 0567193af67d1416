#pragma once

#include "base/json.hpp"
#include "hone/result.hpp"

namespace hone::detail {

[[nodiscard]] Json json_of(const Device& device);
[[nodiscard]] Json json_of(const SpaceSize& space);

}  // namespace hone::detail
