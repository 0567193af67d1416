#pragma once

#include "hone/strategy.hpp"
#include "plan/problem.hpp"
#include "search/strategies/strategy.hpp"

namespace hone::detail {

/// A program's own strategy, as the tuner sees one. The problem must outlive it.
[[nodiscard]] std::unique_ptr<Strategy> adapt_strategy(const Problem& problem, const StrategyFactory& factory,
                                                       std::uint64_t seed);

}  // namespace hone::detail
