#pragma once

#include <memory>

#include "search/strategies/options.hpp"
#include "search/strategies/strategy.hpp"

namespace hone::detail {

// Each is defined in the file of its name, and reads the options that it knows.

[[nodiscard]] std::unique_ptr<Strategy> make_auto(const StrategySetup& setup, StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_brute_force(const StrategySetup& setup,
                                                         StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_random_sample(const StrategySetup& setup,
                                                           StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_genetic_algorithm(const StrategySetup& setup,
                                                               StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_diff_evo(const StrategySetup& setup, StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_simulated_annealing(const StrategySetup& setup,
                                                                 StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_pso(const StrategySetup& setup, StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_greedy_ils(const StrategySetup& setup, StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_nsga2(const StrategySetup& setup, StrategyOptions& options);
[[nodiscard]] std::unique_ptr<Strategy> make_bayes_opt(const StrategySetup& setup, StrategyOptions& options);

}  // namespace hone::detail
