#pragma once

#include <cstdint>

namespace hone::detail {

/// No sum can wrap, so `step` may be as large as the type allows.
[[nodiscard]] constexpr std::uint64_t divide_up(std::uint64_t count, std::uint64_t step)
{
    return count / step + (count % step != 0 ? 1 : 0);
}

[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t count, std::uint64_t step)
{
    return divide_up(count, step) * step;
}

}  // namespace hone::detail
