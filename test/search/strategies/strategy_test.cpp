#include "search/strategies/strategy.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "search/replay/replay.hpp"
#include "search/strategies/drive.hpp"
#include "search/tuner/tuner.hpp"
#include "support/check.hpp"
#include "support/recordings.hpp"

namespace hone::detail {
namespace {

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

/// Runs the tuning loop, and checks that nothing was tried twice.
TunerResult tune(const Recording& recording, const SearchSettings& settings, std::size_t jobs = 1,
                 Store* store = nullptr)
{
    const ReplayProblem problem(recording);
    ReplayEvaluator evaluator(problem, jobs);
    const auto strategy = make_strategy({problem.space(), settings, recording.objectives.size()});
    TunerResult result = run_tuner(problem, *strategy, evaluator, {.search = settings, .store = store});
    const std::vector<ValueIndices> order = evaluator.order();
    CHECK(std::set(order.begin(), order.end()).size() == order.size());
    return result;
}

Configuration winner_of(const TunerResult& result)
{
    REQUIRE_FALSE(result.ranking.empty());
    return result.ranking[0].config;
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
        const Measure measure = [](const ValueIndices&) { return Outcome{.time_ms = 1}; };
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
    const Recording recording = record(space, [](const ValueIndices& config) {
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
        record(holed_space(), [](const ValueIndices&) { return failure(Status::crashed, ""); });
    for_each_variant([&](SearchSettings settings) {
        settings.max_evals = 30;
        const TunerResult result = tune(recording, settings);
        CHECK(result.trials.size() == 30);
        CHECK(result.ranking.empty());
    });
}

TEST_CASE("a failure in the first sample does not end the search")
{
    for_each_variant([&](const SearchSettings& settings) {
        const ValueIndices first = drive({holed_space(), settings}, bowl, 1)[0];
        const Recording recording = record(holed_space(), [&](const ValueIndices& config) {
            return config == first ? failure(Status::compile_error, "") : bowl(config);
        });
        const TunerResult result = tune(recording, settings);
        REQUIRE(result.trials.size() == holed_count);
        CHECK(result.trials[0].outcome.status == Status::compile_error);
        CHECK(result.ranking.at(0).outcome.time_ms == (first == ValueIndices{4, 2} ? 2 : 1));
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
        Recording recording = record(holed_space(), [&](const ValueIndices& config) {
            Outcome outcome = config[1] > 5 ? failure(Status::incorrect, "") : bowl(config);
            outcome.metrics.set("value", outcome.is_ok() ? objective.second(outcome.time_ms) : 1e9);
            return outcome;
        });
        recording.objectives = {{"value", objective.first}};
        for_each_variant([&](const SearchSettings& settings) {
            const TunerResult result = tune(recording, settings, 2);
            CHECK(result.trials.size() == holed_count);
            CHECK(result.ranking.at(0).outcome.metrics.at("value") == objective.second(1));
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
        const std::vector<ValueIndices> rest = strategy->ask(10);
        CHECK(std::multiset(rest.begin(), rest.end()) ==
              std::multiset{space.at(0), space.at(1), space.at(2)});
    });
}

TEST_CASE("a seed repeats exactly, and another differs")
{
    for_each_variant([&](SearchSettings settings) {
        settings.max_evals = 30;
        const std::vector<ValueIndices> first = drive({holed_space(), settings}, bowl, 30, 3);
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
    const Space space(parameters, {{.parameters = {1, 2},
                                    .holds = [](const ValueIndices& c) { return c[1] + c[2] == 30; }}});
    REQUIRE_FALSE(space.is_listed());
    for_each_variant(
        [&](const SearchSettings& settings) { CHECK(drive({space, settings}, bowl, 40, 4).size() == 40); });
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
