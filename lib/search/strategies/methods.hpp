#pragma once

#include <memory>

#include "search/strategies/options.hpp"
#include "search/strategies/stepwise.hpp"

namespace hone::detail {

/// Reads the options that it knows.
using MakeStrategy = std::unique_ptr<Strategy> (*)(const StrategySetup& setup, StrategyOptions& options);

template <class Method>
std::unique_ptr<Strategy> make_method(const StrategySetup& setup, StrategyOptions& options)
{
    return std::make_unique<Method>(setup, options);
}

/// Each is defined in the file of its name.
extern const MakeStrategy make_auto, make_genetic_algorithm, make_diff_evo, make_simulated_annealing,
    make_pso, make_greedy_ils, make_nsga2, make_bayes_opt;

}  // namespace hone::detail
