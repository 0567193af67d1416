#include "search/replay/replay.hpp"

#include <cmath>

#include "search/replay/prior.hpp"
#include "search/tuner/tuner.hpp"
#include "support/evaluator_contract.hpp"
#include "support/recordings.hpp"

namespace hone::detail {
namespace {

/// x = 0..3 take 8 ms, fail, take 2 ms and take 4 ms. Compiling takes 400, 300, 200 and 100 ms.
Recording four_results()
{
    return record(Space({stepped("x", 4)}, {}), [](const ValueIndices& config) {
        const double compile_ms = 400 - 100.0 * config[0];
        if (config[0] == 1)
            return Outcome{.status = Status::compile_error, .spent = {compile_ms}};
        const double time_ms = config[0] == 0 ? 8 : 2.0 * config[0] - 2;
        return Outcome{.time_ms = time_ms,
                       .metrics = {{"rate", 16 / time_ms}, {"gain", 5 - time_ms}},
                       .spent = {compile_ms, 1, 10}};
    });
}

double simulated_ms(const Recording& recording, std::size_t jobs)
{
    const ReplayProblem problem(recording);
    ReplayEvaluator evaluator(problem, jobs);
    const auto strategy = make_strategy({problem.space()});
    CHECK(run_tuner(problem, *strategy, evaluator, {}).trials.size() == 4);
    CHECK(evaluator.order() == std::vector<ValueIndices>{{0}, {1}, {2}, {3}});
    return evaluator.simulated_ms().value();
}

TEST_CASE("a replay keeps the evaluators' contract")
{
    const ReplayProblem problem(four_results());
    ReplayEvaluator evaluator(problem, 3);
    check_evaluator_contract(
        evaluator, [](int index) { return Job{.candidates = {{{static_cast<std::uint32_t>(index)}}}}; });
    CHECK(evaluator.order() == std::vector<ValueIndices>{{0}, {1}, {2}, {3}});
}

TEST_CASE("the clock adds up the recorded phases, and only compiling overlaps")
{
    Recording recording = four_results();
    CHECK(simulated_ms(recording, 1) == 1000 + 3 * 11);
    CHECK(simulated_ms(recording, 4) == 400 + 11);
    for (RecordedResult& entry : recording.entries)
        entry.outcome.spent = {100, 0, 500};
    CHECK(simulated_ms(recording, 4) == 100 + 4 * 500);
    for (RecordedResult& entry : recording.entries)
        entry.outcome.spent = {};
    CHECK(simulated_ms(recording, 1) == 8 + 2 + 4);
}

TEST_CASE("a score compares the best tried with the best recorded")
{
    Recording recording = four_results();
    const auto score = [&](const std::vector<ValueIndices>& tried) {
        return ReplayProblem(recording).score(tried);
    };
    CHECK(score({{1}}) == 0);
    CHECK(score({{0}, {1}}) == 0.25);
    CHECK(score({{0}, {2}, {3}}) == 1);
    recording.objectives = {{"rate", true}};
    CHECK(score({{3}}) == 0.5);
    recording.objectives = {{"gain", true}};
    CHECK(score({{3}}) == doctest::Approx(4.0 / 6));
}

TEST_CASE("an empty recording or a missing objective is an error")
{
    Recording recording = four_results();
    recording.objectives = {{"rat"}};
    CHECK_CONTAINS(error_of([&] { return ReplayProblem(recording); }), "did you mean 'rate'?");
    CHECK_CONTAINS(error_of([&] { return ReplayProblem(Recording{}); }), "no results");
}

TEST_CASE("scores are averaged with their standard errors")
{
    const MeanScore runs = mean_over_runs(std::vector{0.2, 0.4, 0.9});
    CHECK(runs.mean == doctest::Approx(0.5));
    CHECK(runs.standard_error.value() == doctest::Approx(std::sqrt(0.13 / 3)));
    CHECK_FALSE(mean_over_runs(std::vector{0.2}).standard_error);
    const MeanScore both = mean_over_recordings(std::vector<MeanScore>{{0.5, 0.03}, {0.7, 0.04}});
    CHECK(both.mean == doctest::Approx(0.6));
    CHECK(both.standard_error.value() == doctest::Approx(0.025));
}

std::map<ValueIndices, std::optional<double>> points_of(const PriorMatch& match)
{
    REQUIRE(match.prior);
    std::map<ValueIndices, std::optional<double>> points;
    for (const Prior::Point& point : match.prior->points)
        CHECK(points.emplace(point.config, point.cost).second);
    return points;
}

TEST_CASE("a prior keeps the results that lie in the space, by value")
{
    const Space space({{"x", {3.0, 9, 1, 0}}},
                      {{.parameters = {0}, .holds = [](const ValueIndices& c) { return c[0] != 3; }}});
    const PriorMatch match = match_prior(four_results().entries, space, {"rate", true});
    CHECK(points_of(match) == std::map<ValueIndices, std::optional<double>>{{{0}, -4}, {{2}, std::nullopt}});
    CHECK(match.remark.empty());

    const PriorMatch by_time = match_prior(four_results().entries, space, {"energy"});
    CHECK(points_of(by_time).at({0}) == 4);
    CHECK_CONTAINS(by_time.remark, "has no 'energy'");
}

TEST_CASE("a prior with other parameters helps as far as they match")
{
    const std::vector<RecordedResult> stored{
        {{{"x", 1}, {"old", 0}, {"width", 7}}, {.time_ms = 5}},
        {{{"x", 1}, {"old", 1}, {"width", 7}}, {.time_ms = 3}},
        {{{"x", 1}, {"old", 2}, {"width", 7}}, failure(Status::crashed, "")}};
    const PriorMatch match =
        match_prior(stored, Space({stepped("x", 2), stepped("new", 9), {"width", {15}}}, {}), {});
    REQUIRE(points_of(match).size() == 1);
    CHECK(match.prior->points[0].config[0] == 1);
    CHECK(match.prior->points[0].cost == 3);
    CHECK(match.remark == "says nothing about new");
}

TEST_CASE("a prior that cannot help is skipped with the reason")
{
    const auto reason = [](const std::vector<Parameter>& parameters) {
        const PriorMatch match = match_prior(four_results().entries, Space(parameters, {}), {});
        CHECK_FALSE(match.prior);
        return match.remark;
    };
    CHECK_CONTAINS(reason({stepped("x", 4), stepped("y", 2), stepped("z", 2)}), "says nothing about y, z");
    CHECK_CONTAINS(reason({{"x", {1, 50}}}), "none of its good configurations");
}

}  // namespace
}  // namespace hone::detail
