#include "search/strategies/strategy.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "search/strategies/methods.hpp"

namespace hone::detail {
namespace {

struct BruteForce final : StepwiseStrategy {
    BruteForce(const StrategySetup& setup, StrategyOptions&) : StepwiseStrategy(setup) {}
    std::optional<ValueIndices> propose() override { return first_unvisited(); }
};

struct RandomSample final : StepwiseStrategy {
    RandomSample(const StrategySetup& setup, StrategyOptions&) : StepwiseStrategy(setup) {}
    std::optional<ValueIndices> propose() override { return random_unvisited(); }
};

Named<MakeStrategy> named_methods()
{
    return {{"auto", make_auto},
            {"brute_force", make_method<BruteForce>},
            {"random_sample", make_method<RandomSample>},
            {"genetic_algorithm", make_genetic_algorithm},
            {"diff_evo", make_diff_evo},
            {"simulated_annealing", make_simulated_annealing},
            {"pso", make_pso},
            {"greedy_ils", make_greedy_ils},
            {"bayes_opt", make_bayes_opt},
            {"nsga2", make_nsga2}};
}

std::uint64_t share_of(const Space& space, double fraction)
{
    if (std::isnan(fraction) || fraction <= 0 || fraction > 1)
        throw InputError(fmt::format("the fraction must be above 0 and at most 1, not {}", fraction));
    // 0.07 * 100 is a little above 7 in binary, and must not round up to 8.
    const double share = std::ceil(fraction * space.count() * (1 - 1e-14));
    return static_cast<std::uint64_t>(std::clamp(share, 1.0, 0x1p63));
}

std::optional<std::uint64_t> read_budget(const SearchSettings& settings, const Space& space,
                                         StrategyOptions& options)
{
    std::optional<std::uint64_t> budget = settings.max_evals;
    const auto limit = [&](std::uint64_t most) { budget = std::min(budget.value_or(most), most); };
    if (const auto most = options.count("max_fevals"))
        limit(*most);
    for (const auto fraction : {settings.fraction, options.number("fraction", {.excludes_min = true})})
        if (fraction)
            limit(share_of(space, *fraction));
    if (space.is_listed())
        limit(static_cast<std::uint64_t>(space.count()));
    return budget;
}

bool may_stop_early(const SearchSettings& settings)
{
    return settings.time_limit_seconds || settings.target || settings.patience;
}

}  // namespace

std::unique_ptr<Strategy> make_strategy(const StrategySetup& setup)
{
    const std::string& name = setup.settings.strategy;
    if (!named_methods().contains(name)) {
        const std::vector<std::string> names = strategy_names();
        const std::string advice = did_you_mean(name, names);
        throw InputError(fmt::format("unknown strategy '{}'{}", name,
                                     advice.empty() ? "; choose from " + join(names, ", ") : advice));
    }
    StrategyOptions options(setup.settings);
    read_budget(setup.settings, setup.space, options);
    // A model has nothing to add when every configuration will be tried.
    const bool is_sweep = name == "auto" && covers_space(setup.settings, setup.space);
    auto strategy = named_methods().at(is_sweep ? "brute_force" : name)(setup, options);
    options.refuse_unread();
    return strategy;
}

std::vector<std::string> strategy_names()
{
    std::vector<std::string> names;
    std::ranges::transform(named_methods(), std::back_inserter(names), &Named<MakeStrategy>::Entry::first);
    return names;
}

std::optional<std::uint64_t> evaluation_budget(const SearchSettings& settings, const Space& space)
{
    StrategyOptions options(settings);
    return read_budget(settings, space, options);
}

bool counts_evaluations(const SearchSettings& settings)
{
    return settings.max_evals || settings.fraction || settings.options.contains("max_fevals") ||
           settings.options.contains("fraction");
}

bool has_bound(const SearchSettings& settings)
{
    return counts_evaluations(settings) || may_stop_early(settings);
}

bool ignores_results(const SearchSettings& settings, const Space& space)
{
    const bool is_blind = settings.strategy == "brute_force" || settings.strategy == "random_sample";
    return covers_space(settings, space) || (is_blind && !may_stop_early(settings));
}

bool covers_space(const SearchSettings& settings, const Space& space)
{
    return space.is_listed() && !may_stop_early(settings) &&
           evaluation_budget(settings, space) == static_cast<std::uint64_t>(space.count());
}

}  // namespace hone::detail
