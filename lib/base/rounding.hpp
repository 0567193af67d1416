#pragma once

#include <cstdint>

namespace hone::detail {

[[nodiscard]] constexpr std::uint64_t divide_up(std::uint64_t count, std::uint64_t step)
{
    return (count + step - 1) / step;
}

[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t count, std::uint64_t step)
{
    return divide_up(count, step) * step;
}

}  // namespace hone::detail
