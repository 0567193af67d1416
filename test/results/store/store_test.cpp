#include "results/store/store.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "support/check.hpp"
#include "support/scratch_folder.hpp"
#include "support/stored_results.hpp"

namespace hone::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Store memory_store()
{
    return {":memory:", Store::Access::write};
}

TEST_CASE("a result is read back whole by another connection while its writer is open")
{
    const ScratchFolder folder;
    const auto path = folder / "r\xc3\xa9sults 100% #1?.db";
    Store writer(path, Store::Access::write);
    const StoredRun run = writer.begin_run(example_problem(), {}, "random", ~std::uint64_t{0});
    const std::vector<double> samples{0.1 + 0.2, 5e-324, -0.0, infinity, std::nextafter(1.0, 2.0)};
    const std::string log("line\n\xff\0end", 10);
    writer.add(run, {{"tile", 4}, {"block", 64}},
               {.message = log,
                .verified = true,
                .time_ms = 1.0 / 3,
                .samples_ms = samples,
                .observed = {{"error", infinity}},
                .metrics = {{"GB/s", 0.1 + 0.7}},
                .spent = {1, 2, 3}},
               12.5);

    const Store reader(path, Store::Access::read);
    CHECK(std::filesystem::exists(path));
    const auto results = reader.results(reader.find(example_problem()).value());
    REQUIRE(results.size() == 1);
    const Outcome& outcome = results[0].outcome;
    CHECK(to_string(results[0].config) == "tile=4, block=64");
    CHECK(results[0].at_ms == 12.5);
    CHECK(outcome.message == log);
    CHECK(outcome.verified);
    CHECK(outcome.costs == std::vector{1.0 / 3});
    CHECK(outcome.observed.at("error") == infinity);
    CHECK(outcome.metrics.at("GB/s") == 0.1 + 0.7);
    CHECK(outcome.spent.verify_ms == 2);
    REQUIRE(outcome.samples_ms.size() == samples.size());
    for (std::size_t i = 0; i < samples.size(); ++i)
        CHECK(std::bit_cast<std::uint64_t>(outcome.samples_ms[i]) ==
              std::bit_cast<std::uint64_t>(samples[i]));
    CHECK(reader.runs(run.problem).at(0).seed == ~std::uint64_t{0});
}

TEST_CASE("values of different kinds are different configurations, and keep their kinds")
{
    Store store = memory_store();
    const Value::List values{1, 1.0, "1", true, Value::List{1, 1.0}, -infinity, "\xe9", "\xe8", 1e300};
    const StoredRun run = store.begin_run(example_problem(), {{"x", values}}, "", 1);
    for (const Value& value : values)
        store.add(run, {{"x", value}}, timed(1), 0);
    const auto results = store.results(run.problem);
    REQUIRE(results.size() == values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        CHECK(results[i].config.at("x").to_string() == values[i].to_string());
        CHECK(results[i].config.at("x").is_text() == values[i].is_text());
    }
}

TEST_CASE("a later result supersedes an earlier one, in whatever order its parameters come")
{
    Store store = memory_store();
    const StoredRun first = store.begin_run(example_problem(), {}, "", 1);
    store.add(first, {{"a", 1}, {"b", 2}}, timed(5), 0);
    store.add(first, {{"a", 2}, {"b", 1}}, timed(6), 0);
    const StoredRun second = store.begin_run(example_problem(), {}, "", 1);
    store.add(second, {{"b", 2}, {"a", 1}}, failure(Status::crashed, "signal 11"), 0);

    const auto now = store.results(first.problem);
    REQUIRE(now.size() == 2);
    CHECK(now[0].outcome.time_ms == 6);
    CHECK(now[1].outcome.status == Status::crashed);
    CHECK(now[1].outcome.costs.empty());
    CHECK(store.results(first.problem, first.id).at(0).outcome.time_ms == 5);
    CHECK(store.runs(first.problem).at(0).result_count == 2);
}

TEST_CASE("results apply to the same source, model and driver only, and a miss is explained")
{
    Store store = memory_store();
    CHECK(!store.explain_miss(example_problem()));
    add_run(store, example_problem(), {timed(1)});
    ProblemInfo info = example_problem();
    info.device.index = 3;
    info.identity = {{"arguments", "1024"}, {"source", "s1"}};
    info.objectives = {{"GB/s", true}};
    CHECK(store.find(info));
    CHECK(!store.explain_miss(info));

    std::string reason;
    SUBCASE("source")
    {
        info.identity.set("source", "s2");
        reason = "with different source";
    }
    SUBCASE("driver")
    {
        info.device.driver = "2.0";
        reason = "with driver 1.0, not 2.0";
    }
    SUBCASE("model")
    {
        info.device.compute_units = 4;
        reason = "8 compute units";
    }
    SUBCASE("size")
    {
        info = example_problem(7);
        reason = "with n=1024";
    }
    CHECK(!store.find(info));
    CHECK_CONTAINS(store.explain_miss(info).value_or(""), reason);
}

TEST_CASE("a problem gathers the values of every run, and takes the objectives of the latest")
{
    Store store = memory_store();
    const StoredRun first = add_run(store, example_problem(), {timed(1), timed(2)});
    add_run(store, example_problem(7), {});
    ProblemInfo info = example_problem();
    info.objectives = {{"speed", true}};
    store.begin_run(info, {{"block", {2, 3}}}, "", 1);
    store.update_metrics(first.problem, {{{{"block", 2}}, {{"speed", 50}}}});

    const StoredProblem problem = store.problems().at(1);
    CHECK(problem.id == first.problem);
    CHECK(Value(problem.parameters.at(0).values).to_string() == "[2, 3, 1]");
    CHECK(store.results(problem.id).at(0).outcome.costs.empty());
    CHECK(store.results(problem.id).at(1).outcome.costs == std::vector{-50.0});
    CHECK(store.problems(first.id).size() == 1);
}

TEST_CASE("a verdict stands until a result is added or the objective changes")
{
    Store store = memory_store();
    const StoredRun run = add_run(store, example_problem(), {timed(1), timed(2)});
    store.save_ranking(run, {{{{"block", 2}}, timed(1.5), 1.4, 1.6}});
    add_run(store, example_problem(), {});
    add_run(store, example_problem(7), {timed(1)});
    CHECK(store.ranking(run.problem).at(0).high_ms == 1.6);

    ProblemInfo info = example_problem();
    SUBCASE("result")
    {
        add_run(store, info, {timed(3)});
    }
    SUBCASE("objective")
    {
        info.objectives[0].maximize = true;
        add_run(store, info, {});
    }
    CHECK(store.ranking(run.problem).empty());
    CHECK(store.ranking(run.problem, run.id).size() == 1);
}

TEST_CASE("a label names one run")
{
    Store store = memory_store();
    const StoredRun first = add_run(store, example_problem(), {});
    const StoredRun second = add_run(store, example_problem(), {});
    store.label_run(first.id, "base");
    store.label_run(second.id, "base");
    CHECK(store.runs(first.problem).at(0).label.empty());
    CHECK(store.runs(first.problem).at(1).label == "base");
    CHECK_CONTAINS(error_of([&] { store.label_run(9, "x"); }), "no run 9");
}

}  // namespace
}  // namespace hone::detail
