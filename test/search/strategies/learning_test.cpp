// How well the strategies search. strategy_test.cpp has the rules that all of them keep.

#include "search/strategies/drive.hpp"

namespace hone::detail {
namespace {

/// 12^4 configurations.
Space hill_space()
{
    return {{stepped("a", 12), stepped("b", 12), stepped("c", 12), stepped("d", 12)}, {}};
}

double distance_from(const ValueIndices& config, const ValueIndices& centre)
{
    double sum = 1;
    for (std::size_t i = 0; i < config.size(); ++i)
        sum += std::pow(static_cast<double>(config[i]) - centre[i], 2);
    return sum;
}

Outcome valley(const ValueIndices& config)
{
    return {.time_ms = distance_from(config, {3, 8, 5, 9})};
}

/// The mean over five seeds of the least time found.
double mean_best(StrategySetup setup, const Measure& measure, std::size_t count, std::size_t jobs = 1)
{
    setup.settings.max_evals = count;
    double sum = 0;
    for (setup.settings.seed = 1; setup.settings.seed <= 5; ++setup.settings.seed) {
        double best = INFINITY;
        for (const ValueIndices& config : drive(setup, measure, count, jobs))
            if (measure(config).is_ok())
                best = std::min(best, valley(config).time_ms);
        sum += best;
    }
    return sum / 5;
}

TEST_CASE("every strategy that learns finds the bottom of a valley that random sampling misses")
{
    CHECK(mean_best({hill_space(), {.strategy = "random_sample"}}, valley, 250) > 2.5);
    for (const char* name :
         {"genetic_algorithm", "diff_evo", "simulated_annealing", "pso", "greedy_ils", "nsga2"}) {
        INFO(std::string(name));
        CHECK(mean_best({hill_space(), {.strategy = name}}, valley, 250, 4) < 2);
    }
    for (const char* name : {"auto", "bayes_opt"}) {
        INFO(std::string(name));
        CHECK(mean_best({hill_space(), {.strategy = name}}, valley, 60) < 2);
        CHECK(mean_best({hill_space(), {.strategy = name}}, valley, 100, 14) < 2);
    }
}

TEST_CASE("auto is guided by negative costs, by costs of both signs, and past failures")
{
    for (const double offset : {-1000.0, -30.0}) {
        const auto shifted = [&](const ValueIndices& config) {
            return Outcome{.time_ms = valley(config).time_ms + offset};
        };
        CHECK(mean_best({hill_space()}, shifted, 60) < 2);
    }
    const auto fenced = [](const ValueIndices& config) {
        return config[0] > 5 ? failure(Status::over_limits, "") : valley(config);
    };
    CHECK(mean_best({hill_space()}, fenced, 60) < 2);
}

TEST_CASE("auto keeps hold of the best result after more results than its model holds")
{
    const Space space = hill_space();
    const auto strategy = make_strategy({space, {.max_evals = 10000}});
    const ValueIndices bottom{3, 8, 5, 9};
    strategy->tell(bottom, {.costs = {1}});
    Random random(1);
    for (int told = 0; told < 3000; ++told)
        if (const ValueIndices config = space.sample(random); valley(config).time_ms > 10)
            strategy->tell(config, {.costs = {valley(config).time_ms}});
    CHECK(std::ranges::any_of(strategy->ask(4),
                              [](const ValueIndices& config) { return valley(config).time_ms == 2; }));
}

TEST_CASE("auto is brute force only where it is sure to cover the space")
{
    const auto is_in_order = [](const SearchSettings& settings) {
        return std::ranges::is_sorted(drive({holed_space(), settings}, bowl, 20));
    };
    CHECK(is_in_order({}));
    CHECK(is_in_order({.max_evals = holed_count}));
    CHECK_FALSE(is_in_order({.max_evals = holed_count - 1}));
    CHECK_FALSE(is_in_order({.time_limit_seconds = 60}));
    CHECK_FALSE(is_in_order({.target = 1}));
    CHECK_FALSE(is_in_order({.patience = 100}));
}

Prior prior_around(const ValueIndices& centre, std::size_t stride)
{
    const Space space = hill_space();
    Prior prior;
    for (std::size_t index = 0; index < static_cast<std::size_t>(space.count()); index += stride)
        prior.points.push_back({space.at(index), distance_from(space.at(index), centre)});
    return prior;
}

TEST_CASE("a prior, whole or sparse, shortens the search, and a misleading one does not spoil it")
{
    const double alone = mean_best({hill_space()}, valley, 10);
    CHECK(mean_best({.space = hill_space(), .priors = {prior_around({4, 8, 5, 8}, 1)}}, valley, 10) <
          alone / 2);
    CHECK(mean_best({.space = hill_space(), .priors = {prior_around({4, 8, 5, 8}, 101)}}, valley, 10) <
          alone / 2);
    CHECK(mean_best({.space = hill_space(), .priors = {prior_around({11, 0, 11, 0}, 7)}}, valley, 70) < 2);
}

TEST_CASE("when the priors' best region disappoints, auto tries another that they found good")
{
    const Space space = hill_space();
    const ValueIndices first{2, 2, 2, 2}, second{9, 9, 9, 9};
    Prior prior;
    for (std::size_t index = 0; index < static_cast<std::size_t>(space.count()); ++index) {
        const ValueIndices config = space.at(index);
        prior.points.push_back(
            {config, std::min(30 + distance_from(config, first), 40 + 9 * distance_from(config, second))});
    }
    const auto here = [&](const ValueIndices& config) {
        return Outcome{.time_ms = config == second ? 1 : 30 + distance_from(config, first)};
    };
    CHECK(std::ranges::count(drive({space, {.max_evals = 20}, 1, {prior}}, here, 20), second) == 1);
}

TEST_CASE("where time is what a search spends, auto prefers what is quick to build")
{
    const auto slow_builds_with = [](SearchSettings settings) {
        const auto measure = [](const ValueIndices& config) {
            return Outcome{.time_ms = distance_from(config, {config[0], 8, 5, 9}),
                           .spent = {.compile_ms = config[0] < 6 ? 100.0 : 5000.0}};
        };
        std::ptrdiff_t count = 0;
        for (settings.seed = 1; settings.seed <= 3; ++settings.seed)
            count += std::ranges::count_if(drive({hill_space(), settings}, measure, 30),
                                           [](const ValueIndices& config) { return config[0] >= 6; });
        return count;
    };
    CHECK(2 * slow_builds_with({.time_limit_seconds = 1e6}) < slow_builds_with({.max_evals = 30}));
}

TEST_CASE("a prior without a success changes nothing")
{
    const SearchSettings settings{.max_evals = 12};
    const std::vector<Prior> priors{{}, {{{{0, 0, 0, 0}, std::nullopt}}}};
    CHECK(drive({hill_space(), settings, 1, priors}, valley, 12) ==
          drive({hill_space(), settings}, valley, 12));
}

TEST_CASE("auto and nsga2 spread along the front of two objectives")
{
    // The front is the twelve configurations (a, 6, 6, 6).
    const auto measure = [](const ValueIndices& config) {
        const double waste = distance_from(config, {config[0], 6, 6, 6});
        return Outcome{.time_ms = waste + config[0], .metrics = {{"energy", waste + 11 - config[0]}}};
    };
    const auto found_of_front = [&](const char* name, std::size_t count) {
        const auto tried = drive({hill_space(), {.strategy = name, .max_evals = count}, 2}, measure, count, 2,
                                 {{"time"}, {"energy"}});
        return std::ranges::count_if(
            tried, [](const ValueIndices& config) { return config == ValueIndices{config[0], 6, 6, 6}; });
    };
    CHECK(found_of_front("auto", 150) >= 6);
    CHECK(found_of_front("nsga2", 400) >= 6);
    CHECK(found_of_front("random_sample", 400) < 3);
}

}  // namespace
}  // namespace hone::detail
