#pragma once

#include <memory>

#include "search/strategies/options.hpp"
#include "search/strategies/strategy.hpp"

namespace hone::detail {

/// Reads the options that it knows.
using MakeStrategy = std::unique_ptr<Strategy>(const StrategySetup& setup, StrategyOptions& options);

/// Each is defined in the file of its name.
MakeStrategy make_auto, make_brute_force, make_random_sample, make_genetic_algorithm, make_diff_evo,
    make_simulated_annealing, make_pso, make_greedy_ils, make_nsga2, make_bayes_opt;

}  // namespace hone::detail
