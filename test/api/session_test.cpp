#include <random>

#include <unistd.h>

#include "hone/hone.hpp"
#include "support/check.hpp"
#include "support/processes.hpp"

namespace hone::detail {
namespace {

Campaign adding(int step, const std::string& code = "y[get_global_id(0)] = get_global_id(0) + STEP;")
{
    return CampaignBuilder("adding")
        .parameter("block", {1, 2})
        .buffer("y", {.type = "int", .shape = {4}, .role = ArgumentRole::output})
        .kernel({.name = "add",
                 .code = "kernel void add(global int* y) { " + code + " }",
                 .global = {4},
                 .local = {"block"},
                 .defines = {{"STEP", step}}})
        .expected("y", "i + " + std::to_string(step))
        .build();
}

}  // namespace

TEST_CASE("a session keeps its workers from call to call, whatever became of the last, and ends them")
{
    const TuneOptions options{.device = "cpu", .database = ":memory:"};
    {
        Session session;
        // A compiler whose first build came from the driver's cache grows later, and is replaced as bloated.
        const auto uncached_step = static_cast<int>(std::random_device()() >> 2);
        CHECK(session.tune(adding(uncached_step), options).best.value().verified);
        const auto workers = workers_of(getpid());
        CHECK(workers.size() >= 2);

        CHECK_FALSE(session.tune(adding(1, "nonsense"), options).best);
        Session moved = std::move(session);
        CHECK(moved.evaluate(adding(2), {{{"block", 2}}}, options).at(0).verified);
        const Tuning ran = moved.run(adding(7), {.device = "cpu", .database = ":memory:", .outputs = {"y"}});
        CHECK(ran.outputs.at("y").as<int>()[3] == 10);
        const auto later = workers_of(getpid());
        for (const auto worker : workers)
            CHECK(std::ranges::count(later, worker) == 1);

        TuneOptions cancelled = options;
        cancelled.is_cancelled = [calls = 0]() mutable { return ++calls > 5; };
        CHECK(moved.tune(adding(3), cancelled).interrupted);
        CHECK(moved.tune_all(adding(4), options).at(0).best.value().verified);
    }
    CHECK(workers_of(getpid()).empty());
}

TEST_CASE("a callback may call the session that is running it")
{
    Session session;
    TuneOptions options{.device = "cpu", .database = ":memory:"};
    options.jobs = 1;
    Tuning inner;
    options.on_finished = [&](const Tuning&) {
        inner = session.run(adding(7), {.device = "cpu", .database = ":memory:", .outputs = {"y"}});
    };
    CHECK(session.tune(adding(1), options).best.value().verified);
    CHECK(inner.outputs.at("y").as<int>()[3] == 10);
}

}  // namespace hone::detail
