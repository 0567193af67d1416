#pragma once

#include <memory>

#include "search/options.hpp"
#include "search/strategy.hpp"

namespace hone::detail {

// Each is defined in the file of its name, and reads the options that it knows.

[[nodiscard]] std::unique_ptr<Strategy> make_auto(const StrategySetup& setup, StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_brute_force(const StrategySetup& setup,
                                                         StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_random_sample(const StrategySetup& setup,
                                                           StrategyOptions& options);

}  // namespace hone::detail
