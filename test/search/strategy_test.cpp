#include "search/strategy.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "replay/replay.hpp"
#include "support/check.hpp"
#include "support/recordings.hpp"
#include "tuner/tuner.hpp"

namespace hone::detail {
namespace {

using Measure = std::function<Outcome(const Config&)>;

/// Every strategy, and every method of those that have several.
std::vector<SearchSettings> variants()
{
    std::vector<SearchSettings> all;
    for (const std::string& name : strategy_names())
        all.push_back({.strategy = name});
    // A time limit that is never reached keeps `auto` from choosing brute force.
    all.push_back({.time_limit_seconds = 1e9});
    for (const char* method : {"poi", "ei", "lcb", "lcb-srinivas", "multi", "multi-fast", "multi-advanced"})
        all.push_back({.strategy = "bayes_opt", .options = {{"method", method}, {"popsize", 2}}});
    for (const char* method : {"two_point", "uniform", "disruptive_uniform"})
        all.push_back({.strategy = "genetic_algorithm",
                       .options = {{"method", method}, {"popsize", 3}, {"maxiter", 2}}});
    for (const char* method : {"rand2exp", "currenttobest1bin"})
        all.push_back(
            {.strategy = "diff_evo", .options = {{"method", method}, {"popsize", 2}, {"maxiter", 2}}});
    for (const char* name : {"pso", "nsga2"})
        all.push_back({.strategy = name, .options = {{"popsize", 2}, {"maxiter", 2}}});
    all.push_back({.strategy = "simulated_annealing", .options = {{"alpha", 0.1}, {"maxiter", 2}}});
    all.push_back({.strategy = "greedy_ils",
                   .options = {{"neighbor", "adjacent"}, {"restart", false}, {"no_improvement", 1}}});
    return all;
}

void for_each_variant(const std::function<void(SearchSettings)>& check)
{
    for (const SearchSettings& settings : variants()) {
        INFO(settings.strategy, " ", to_string(settings.options));
        check(settings);
    }
}

/// 6 x 8 less the 10 where x + y is a multiple of 5.
Space holed_space()
{
    return {{stepped("x", 6, 16, 16), stepped("y", 8)},
            {{.parameters = {0, 1},
              .holds = [](const Config& config) { return (config[0] + config[1]) % 5 != 0; }}}};
}
constexpr std::size_t holed_count = 38;

/// Least at x = 4, y = 2, where it is 1.
Outcome bowl(const Config& config)
{
    const double time = 1 + std::pow(config[0] - 4.0, 2) + std::pow(config[1] - 2.0, 2);
    return {.time_ms = time, .spent = {.compile_ms = 1000}};
}

/// Runs the tuning loop, and checks that nothing was tried twice.
TunerResult tune(const Recording& recording, const SearchSettings& settings, std::size_t jobs = 1,
                 Store* store = nullptr)
{
    const ReplayProblem problem(recording);
    ReplayEvaluator evaluator(problem, jobs);
    const auto strategy = make_strategy({problem.space(), settings, recording.objectives.size()});
    TunerResult result = run_tuner(problem, *strategy, evaluator, {.search = settings, .store = store});
    const std::vector<Config> order = evaluator.order();
    CHECK(std::set(order.begin(), order.end()).size() == order.size());
    return result;
}

/// Drives a strategy without the loop, which would hide a repeated or invalid suggestion.
std::vector<Config> drive(const StrategySetup& setup, const Measure& measure, std::size_t count,
                          std::size_t jobs = 1, const std::vector<Objective>& objectives = {Objective{}})
{
    const auto strategy = make_strategy(setup);
    std::vector<Config> asked;
    std::vector<Config> flying;
    Random arrival(7);
    while (asked.size() < count) {
        for (const Config& config : strategy->ask(std::min(jobs - flying.size(), count - asked.size()))) {
            asked.push_back(config);
            flying.push_back(config);
        }
        if (flying.empty())
            break;
        std::swap(flying[arrival.below(flying.size())], flying.back());
        Outcome outcome = measure(flying.back());
        outcome.costs = costs_of(outcome, objectives);
        strategy->tell(flying.back(), outcome);
        flying.pop_back();
    }
    CHECK(std::set(asked.begin(), asked.end()).size() == asked.size());
    CHECK(std::ranges::all_of(asked, [&](const Config& config) { return setup.space.is_valid(config); }));
    return asked;
}

Configuration winner_of(const TunerResult& result)
{
    REQUIRE_FALSE(result.verdict.empty());
    return result.verdict[0].config;
}

const Configuration bowl_bottom{{"x", 80}, {"y", 2}};

TEST_CASE("a budget of one tries one configuration")
{
    const Recording recording = record(holed_space(), bowl);
    for_each_variant([&](SearchSettings settings) {
        settings.max_evals = 1;
        CHECK(tune(recording, settings, 4).trials.size() == 1);
    });
}

TEST_CASE("a budget above the space tries all of it")
{
    const Recording recording = record(holed_space(), bowl);
    for_each_variant([&](SearchSettings settings) {
        settings.max_evals = 1000;
        const TunerResult result = tune(recording, settings);
        CHECK(result.trials.size() == holed_count);
        CHECK(winner_of(result) == bowl_bottom);
    });
}

TEST_CASE("with any number in flight, every valid configuration comes once and then nothing")
{
    for_each_variant([&](const SearchSettings& settings) {
        for (const std::size_t jobs : {1, 5, 30, 100})
            CHECK(drive({holed_space(), settings}, bowl, 1000, jobs).size() == holed_count);
    });
}

TEST_CASE("a space of one is searched, with or without parameters")
{
    for (const Space& space : {Space({stepped("x", 1)}, {}), Space({}, {})}) {
        const Measure measure = [](const Config&) { return Outcome{.time_ms = 1}; };
        for_each_variant([&](const SearchSettings& settings) {
            CHECK(tune(record(space, measure), settings, 3).trials.size() == 1);
            CHECK(drive({space, settings}, measure, 10).size() == 1);
        });
    }
}

TEST_CASE("parameters may have one value, two, text, floats or a mixture")
{
    const Space space({{"one", {7}},
                       {"two", {false, true}},
                       {"text", {"a", "b", "c"}},
                       {"real", {0.5, -1.0, 1e300}},
                       {"mixed", {1, "auto", 0}}},
                      {});
    const Recording recording = record(space, [](const Config& config) {
        return Outcome{.time_ms = 10.0 - config[1] - config[2] + config[3] + config[4]};
    });
    for_each_variant([&](const SearchSettings& settings) {
        const TunerResult result = tune(recording, settings, 2);
        CHECK(result.trials.size() == 54);
        CHECK(winner_of(result) ==
              Configuration{{"one", 7}, {"two", true}, {"text", "c"}, {"real", 0.5}, {"mixed", 1}});
    });
}

TEST_CASE("when everything fails the budget is still spent")
{
    const Recording recording =
        record(holed_space(), [](const Config&) { return failure(Status::crashed, ""); });
    for_each_variant([&](SearchSettings settings) {
        settings.max_evals = 30;
        const TunerResult result = tune(recording, settings);
        CHECK(result.trials.size() == 30);
        CHECK(result.verdict.empty());
    });
}

TEST_CASE("a failure in the first sample does not end the search")
{
    for_each_variant([&](const SearchSettings& settings) {
        const Config first = drive({holed_space(), settings}, bowl, 1)[0];
        const Recording recording = record(holed_space(), [&](const Config& config) {
            return config == first ? failure(Status::compile_error, "") : bowl(config);
        });
        const TunerResult result = tune(recording, settings);
        REQUIRE(result.trials.size() == holed_count);
        CHECK(result.trials[0].outcome.status == Status::compile_error);
        CHECK(result.verdict.at(0).outcome.time_ms == (first == Config{4, 2} ? 2 : 1));
    });
}

TEST_CASE("objectives may be maximised among failures, negative, whole, equal or extreme")
{
    const std::vector<std::pair<bool, std::function<double(double)>>> objectives{
        {true, [](double time) { return 100 / time; }},
        {true, [](double time) { return -time; }},
        {false, [](double time) { return time - 100; }},
        {false, [](double time) { return time - 9; }},
        {false, [](double time) { return time - 1; }},
        {false, [](double time) { return (time - 21) * 8e306; }},
        {false, [](double) { return 0.0; }}};
    for (const auto& objective : objectives) {
        Recording recording = record(holed_space(), [&](const Config& config) {
            Outcome outcome = config[1] > 5 ? failure(Status::incorrect, "") : bowl(config);
            outcome.metrics.set("value", outcome.is_ok() ? objective.second(outcome.time_ms) : 1e9);
            return outcome;
        });
        recording.objectives = {{"value", objective.first}};
        for_each_variant([&](const SearchSettings& settings) {
            const TunerResult result = tune(recording, settings, 2);
            CHECK(result.trials.size() == holed_count);
            CHECK(result.verdict.at(0).outcome.metrics.at("value") == objective.second(1));
        });
    }
}

TEST_CASE("a time limit stops every strategy, brute force too")
{
    const Recording recording = record(holed_space(), bowl);
    for_each_variant([&](SearchSettings settings) {
        settings.time_limit_seconds = 11.5;
        CHECK(tune(recording, settings).trials.size() == 12);
    });
}

TEST_CASE("a resumed run repeats nothing and spends what is left")
{
    const Recording recording = record(holed_space(), bowl);
    for_each_variant([&](SearchSettings settings) {
        Store store(":memory:", Store::Access::write);
        settings.max_evals = 11;
        std::ignore = tune(recording, settings, 1, &store);
        settings.max_evals = 30;
        const TunerResult result = tune(recording, settings, 3, &store);
        CHECK(result.trials.size() == 30);
        CHECK(std::ranges::count(result.trials, true, &Trial::is_reused) == 11);
    });
}

TEST_CASE("what was told is never asked for")
{
    const Space space = holed_space();
    for_each_variant([&](const SearchSettings& settings) {
        const auto strategy = make_strategy({space, settings});
        for (std::size_t index = 3; index < holed_count; ++index)
            strategy->tell(space.at(index), {.costs = {bowl(space.at(index)).time_ms}});
        const std::vector<Config> rest = strategy->ask(10);
        CHECK(std::multiset(rest.begin(), rest.end()) ==
              std::multiset{space.at(0), space.at(1), space.at(2)});
    });
}

TEST_CASE("a seed repeats exactly, and another differs")
{
    for_each_variant([&](SearchSettings settings) {
        settings.max_evals = 30;
        const std::vector<Config> first = drive({holed_space(), settings}, bowl, 30, 3);
        CHECK(drive({holed_space(), settings}, bowl, 30, 3) == first);
        ++settings.seed;
        CHECK((drive({holed_space(), settings}, bowl, 30, 3) == first) ==
              (settings.strategy == "brute_force"));
    });
}

TEST_CASE("a space too large to list is searched inside its constraints")
{
    std::vector<Parameter> parameters{stepped("wide", 5000, 1)};
    for (int i = 0; i < 15; ++i)
        parameters.push_back(stepped("p" + std::to_string(i), 40, 1));
    const Space space(parameters,
                      {{.parameters = {1, 2}, .holds = [](const Config& c) { return c[1] + c[2] == 30; }}});
    REQUIRE_FALSE(space.is_listed());
    for_each_variant(
        [&](const SearchSettings& settings) { CHECK(drive({space, settings}, bowl, 40, 4).size() == 40); });
}

/// 12^4 configurations.
Space hill_space()
{
    return {{stepped("a", 12), stepped("b", 12), stepped("c", 12), stepped("d", 12)}, {}};
}

double distance_from(const Config& config, const Config& centre)
{
    double sum = 1;
    for (std::size_t i = 0; i < config.size(); ++i)
        sum += std::pow(static_cast<double>(config[i]) - centre[i], 2);
    return sum;
}

Outcome valley(const Config& config)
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
        for (const Config& config : drive(setup, measure, count, jobs))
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
        const auto shifted = [&](const Config& config) {
            return Outcome{.time_ms = valley(config).time_ms + offset};
        };
        CHECK(mean_best({hill_space()}, shifted, 60) < 2);
    }
    const auto fenced = [](const Config& config) {
        return config[0] > 5 ? failure(Status::over_limits, "") : valley(config);
    };
    CHECK(mean_best({hill_space()}, fenced, 60) < 2);
}

TEST_CASE("auto keeps hold of the best result after more results than its model holds")
{
    const Space space = hill_space();
    const auto strategy = make_strategy({space, {.max_evals = 10000}});
    const Config bottom{3, 8, 5, 9};
    strategy->tell(bottom, {.costs = {1}});
    Random random(1);
    for (int told = 0; told < 3000; ++told)
        if (const Config config = space.sample(random); valley(config).time_ms > 10)
            strategy->tell(config, {.costs = {valley(config).time_ms}});
    CHECK(std::ranges::any_of(strategy->ask(4),
                              [](const Config& config) { return valley(config).time_ms == 2; }));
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
}

Prior prior_around(const Config& centre, std::size_t stride)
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
    const auto measure = [](const Config& config) {
        const double waste = distance_from(config, {config[0], 6, 6, 6});
        return Outcome{.time_ms = waste + config[0], .metrics = {{"energy", waste + 11 - config[0]}}};
    };
    const auto found_of_front = [&](const char* name, std::size_t count) {
        const auto tried = drive({hill_space(), {.strategy = name, .max_evals = count}, 2}, measure, count, 2,
                                 {{"time"}, {"energy"}});
        return std::ranges::count_if(
            tried, [](const Config& config) { return config == Config{config[0], 6, 6, 6}; });
    };
    CHECK(found_of_front("auto", 150) >= 6);
    CHECK(found_of_front("nsga2", 400) >= 6);
    CHECK(found_of_front("random_sample", 400) < 3);
}

TEST_CASE("the budget is the least of its bounds, and a fraction rounds up")
{
    const auto budget = [](int count, const SearchSettings& settings) {
        return evaluation_budget(settings, Space({stepped("x", count)}, {})).value();
    };
    CHECK(budget(15, {}) == 15);
    CHECK(budget(15, {.fraction = 0.1}) == 2);
    CHECK(budget(100, {.fraction = 0.07}) == 7);
    CHECK(budget(15, {.fraction = 1e-30}) == 1);
    CHECK(budget(15, {.options = {{"fraction", 0.5}}, .max_evals = 9}) == 8);
    CHECK(budget(15, {.options = {{"max_fevals", 4}}, .max_evals = 9}) == 4);
    CHECK(budget(15, {.max_evals = 99}) == 15);
}

TEST_CASE("a wrong strategy or option is an error that says what would be right")
{
    const auto error = [](const char* name, const Named<Value>& options) {
        return error_of(
            [&] { std::ignore = make_strategy({holed_space(), {.strategy = name, .options = options}}); });
    };
    CHECK_CONTAINS(error("bayes_op", {}), "did you mean 'bayes_opt'?");
    CHECK_CONTAINS(error("zzz", {}), "choose from auto, brute_force");
    CHECK_CONTAINS(error("pso", {{"popsise", 3}}), "did you mean 'popsize'?");
    CHECK_CONTAINS(error("auto", {{"popsize", 3}}), "it takes max_fevals, fraction");
    CHECK_CONTAINS(error("pso", {{"time_limit", 3}}), "--time-limit");
    CHECK_CONTAINS(error("genetic_algorithm", {{"method", "unifrom"}}), "did you mean 'uniform'?");
    for (const Value& bad :
         {Value(0), Value(-1), Value(2.5), Value("many"), Value(true), Value(std::nan(""))}) {
        CHECK_CONTAINS(error("diff_evo", {{"popsize", bad}}), "must be a whole number of at least 2");
        CHECK_CONTAINS(error("random_sample", {{"fraction", bad}}), "must be a number above 0 and at most 1");
    }
    CHECK_CONTAINS(error("simulated_annealing", {{"T", 1}, {"T_min", 2}}), "at most T");
    CHECK_CONTAINS(error("greedy_ils", {{"restart", "no"}}), "true or false");
    CHECK_CONTAINS(error("pso", {{"constraint_aware", false}}), "never leaves the constraints");
}

TEST_CASE("huge counts in options cost no memory")
{
    for (const char* name : {"genetic_algorithm", "diff_evo", "pso", "nsga2", "bayes_opt"})
        CHECK(drive({holed_space(), {.strategy = name, .options = {{"popsize", 1e18}}}}, bowl, 99).size() ==
              holed_count);
}

}  // namespace
}  // namespace hone::detail
