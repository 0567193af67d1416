#pragma once

#include "results/store/winner.hpp"

namespace hone::detail {

inline std::vector<WinnerEntry> entries_with(const std::vector<Winner>& winners)
{
    std::vector<WinnerEntry> entries;
    entries.reserve(winners.size());
    for (const Winner& winner : winners)
        entries.push_back({winner.problem, winner});
    return entries;
}

}  // namespace hone::detail
