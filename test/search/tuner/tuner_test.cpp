#include "search/tuner/tuner.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "results/store/record.hpp"
#include "support/evaluator_contract.hpp"
#include "support/fake_tuning.hpp"

namespace hone::detail {
namespace {

/// A search of twenty configurations whose times fall to 10 ms at x = 7, unless a test says otherwise.
struct Scene {
    FakeProblem problem{20};
    Store store{":memory:", Store::Access::write};
    TunerOptions options{.search = {.strategy = "brute_force"}, .store = &store};
    std::function<Outcome(int, const Job&)> judge = [](int x, const Job&) {
        return timed(10 + std::abs(x - 7));
    };
    std::map<int, int> measured;
    int other_jobs = 0;
    std::string notices;

    TunerResult run()
    {
        FakeEvaluator evaluator([&](int x, const Job& job) {
            ++(job.task == Task::measure && job.id != 0 ? measured[x] : other_jobs);
            return judge(x, job);
        });
        options.on_notice = [&](const std::string& text) { notices += text + "\n"; };
        return run_tuner(problem,
                         *make_strategy({problem.space(), options.search, problem.info().objectives.size()}),
                         evaluator, options);
    }
};

std::int64_t winner_of(const TunerResult& result)
{
    REQUIRE_FALSE(result.ranking.empty());
    return result.ranking[0].config.at("x").as_int();
}

TEST_CASE("the fake evaluator keeps the evaluator's contract")
{
    FakeEvaluator evaluator(
        [](int x, const Job&) { return x == 1 ? failure(Status::crashed, "") : timed(1); });
    check_evaluator_contract(evaluator,
                             [](int x) { return Job{.candidates = {{{static_cast<std::uint32_t>(x)}}}}; });
}

TEST_CASE_FIXTURE(Scene, "each configuration is measured once, and the default races the leaders")
{
    const TunerResult result = run();
    CHECK(measured.size() == 20);
    CHECK(std::ranges::all_of(measured, [](const auto& entry) { return entry.second == 1; }));
    CHECK(winner_of(result) == 7);
    CHECK(result.ranking.back().is_default);
    CHECK(result.ranking.back().outcome.time_ms == 17);
}

TEST_CASE_FIXTURE(Scene, "a lucky measurement loses the race, and a level rival ties")
{
    judge = [](int x, const Job& job) {
        if (x == 3)
            return timed(job.task == Task::race ? 12 : 9);
        return timed(x == 7 ? 10 : x == 8 ? 10.02 : 11);
    };
    const TunerResult result = run();
    CHECK(winner_of(result) == 7);
    for (const Finalist& finalist : result.ranking)
        CHECK(finalist.is_tied == (finalist.config.at("x") == 8));
}

TEST_CASE_FIXTURE(Scene, "a winner that is right only on the search's inputs is disqualified for good")
{
    judge = [](int x, const Job& job) {
        const bool has_fresh_inputs = job.workload->data().seed != 1;
        return x == 7 && has_fresh_inputs ? failure(Status::incorrect, "wrong")
                                          : timed(10 + std::abs(x - 7.2));
    };
    CHECK(winner_of(run()) == 8);
    CHECK_CONTAINS(notices, "x=7 passed at first, but failed on fresh inputs: wrong");
    const TunerResult resumed = run();
    CHECK(winner_of(resumed) == 8);
    CHECK(std::ranges::find(resumed.trials, ValueIndices{7}, &Trial::config)->outcome.status ==
          Status::incorrect);
}

TEST_CASE_FIXTURE(Scene, "the winner, its ties and the whole front meet the final checks, and no other")
{
    problem.description.objectives = {{"time"}, {"error_abs"}};
    std::set<int> checked;
    judge = [&](int x, const Job& job) {
        if (job.task == Task::confirm && checked.insert(x).second && x == 19)
            return failure(Status::incorrect, "wrong");
        Outcome outcome = timed(x == 7 || x == 8 ? 10 : 20 + x);
        outcome.observed.set("error_abs", x == 19 ? 0 : x == 18 ? 0.5 : 1);
        return outcome;
    };
    const TunerResult result = run();
    CHECK(checked == std::set{7, 8, 18, 19});
    for (const std::size_t index : result.pareto_front)
        CHECK(result.trials[index].outcome.is_confirmed);
    CHECK(result.trials[result.pareto_front.back()].config == ValueIndices{18});
}

TEST_CASE_FIXTURE(Scene, "a race that could not finish is reported, and run again by the next tuning")
{
    judge = [](int x, const Job& job) {
        return job.task == Task::race ? Outcome{} : timed(10 + std::abs(x - 7));
    };
    CHECK(winner_of(run()) == 7);
    CHECK_CONTAINS(notices, "the closing race could not finish");
    const ProblemId id = store.find(problem.info()).value();
    CHECK(store.ranking(id).empty());

    judge = [](int x, const Job&) { return timed(10 + std::abs(x - 8)); };
    CHECK(winner_of(run()) == 8);
    CHECK_FALSE(store.ranking(id).empty());
}

TEST_CASE_FIXTURE(Scene, "a configuration that was wrong under one seed wins under no other")
{
    const auto tune_with = [&](std::uint64_t seed, const std::string& family) {
        options.search.seed = seed;
        problem.description.family = family;
        problem.description.identity.set("inputs", family + std::to_string(seed));
        judge = [=](int x, const Job&) {
            return x == 7 && seed == 2 ? failure(Status::incorrect, "wrong") : timed(10 + std::abs(x - 7.2));
        };
        return winner_of(run());
    };
    // Format 1 stored no family.
    for (const std::string family : {"uniform", ""}) {
        problem.description.name = "with the family " + family;
        CHECK(tune_with(1, family) == 7);
        const StoredProblem first = store.problems().back();
        CHECK(tune_with(2, family) == 8);
        CHECK(detail::winner_of(store, first).value().config.at("x") == 8);
        CHECK(tune_with(1, family) == 8);
        CHECK(tune_with(3, family) == 8);
    }
    problem.description.name = "with the family uniform";
    CHECK(tune_with(1, "another fill") == 7);
}

TEST_CASE_FIXTURE(Scene, "a finalist that fails in the race gives way")
{
    judge = [](int x, const Job& job) {
        return x == 7 && job.task == Task::race ? failure(Status::crashed, "flaky")
                                                : timed(10 + std::abs(x - 7.2));
    };
    CHECK(winner_of(run()) == 8);
}

TEST_CASE_FIXTURE(Scene, "a control configuration that comes back wrong cannot win")
{
    options.drift_period_ms = 0;
    judge = [](int x, const Job& job) {
        const bool is_control = job.task == Task::measure && job.id == 0;
        return x == 0 && is_control ? failure(Status::incorrect, "a race") : timed(10 + x);
    };
    CHECK(winner_of(run()) == 1);
}

TEST_CASE_FIXTURE(Scene, "the race's time limit allows for its slowest finalist")
{
    double allowed_ms = 0;
    judge = [&](int x, const Job& job) {
        allowed_ms = job.task == Task::race ? job.known_time_ms : allowed_ms;
        return timed(x == 0 ? 8000 : 10);
    };
    std::ignore = run();
    CHECK(allowed_ms == 8000);
}

TEST_CASE_FIXTURE(Scene, "a crashed configuration is not run again on resume")
{
    judge = [](int x, const Job&) { return x == 5 ? failure(Status::crashed, "signal 11") : timed(10 + x); };
    options.search.max_evals = 8;
    CHECK(run().trials.size() == 8);
    options.search.max_evals = 20;
    CHECK(std::ranges::count(run().trials, true, &Trial::is_reused) == 8);
    CHECK(measured[5] == 1);

    SUBCASE("and a finished search runs nothing at all")
    {
        const int before = other_jobs;
        CHECK(winner_of(run()) == 0);
        CHECK(other_jobs == before);
    }
    SUBCASE("unless failures are retried")
    {
        options.retry_failed = true;
        std::ignore = run();
        CHECK(measured[5] == 2);
        CHECK(measured[6] == 1);
    }
    SUBCASE("or everything is")
    {
        options.fresh = true;
        std::ignore = run();
        CHECK(measured[6] == 2);
    }
    SUBCASE("or the source has changed, which is said")
    {
        problem.description.identity.set("source", "two");
        std::ignore = run();
        CHECK(measured[5] == 2);
        CHECK_CONTAINS(notices, "source");
    }
}

TEST_CASE_FIXTURE(Scene, "a target ends the search, in the objective's direction")
{
    problem.description.objectives = {{"speed", true}};
    options.search.target = 9.5;
    const TunerResult result = run();
    CHECK(winner_of(result) == 7);
    CHECK(result.trials.size() < 13);
}

TEST_CASE_FIXTURE(Scene, "only an objective that follows time lets slow candidates be dropped")
{
    std::optional<double> last_bound;
    judge = [&](int x, const Job& job) {
        if (x == 19)
            last_bound = job.time_to_beat_ms;
        return timed(10 + std::abs(x - 7) / (x == 19 ? 2.0 : 1.0));
    };
    options.confirms_winner = false;
    options.fresh = true;
    problem.description.objectives = {{"speed", true}};
    std::ignore = run();
    CHECK(last_bound == 10);
    problem.description.objectives = {{"speed", false}};
    std::ignore = run();
    CHECK_FALSE(last_bound);
}

TEST_CASE_FIXTURE(Scene, "several objectives give the front of those that nothing beats")
{
    problem.description.objectives = {{"time"}, {"error_abs"}};
    judge = [](int x, const Job&) {
        Outcome outcome = timed(10 + std::abs(x - 7));
        outcome.observed.set("error_abs", std::abs(x - 9));
        return outcome;
    };
    const TunerResult result = run();
    std::vector<ValueIndices> front;
    front.reserve(result.pareto_front.size());
    for (const std::size_t index : result.pareto_front)
        front.push_back(result.trials[index].config);
    CHECK(front == std::vector<ValueIndices>{{7}, {8}, {9}});
}

TEST_CASE_FIXTURE(Scene, "the winner of the race is on the front, in place of the one that it beat")
{
    problem.description.objectives = {{"time"}, {"error_abs"}};
    judge = [](int x, const Job& job) {
        Outcome outcome = timed(x == 8 && job.task == Task::race ? 9 : 10 + std::abs(x - 7));
        outcome.observed.set("error_abs", x == 19 ? 0 : 1);
        return outcome;
    };
    const TunerResult result = run();
    CHECK(winner_of(result) == 8);
    REQUIRE(result.pareto_front.size() == 2);
    CHECK(result.trials[result.pareto_front[0]].config == ValueIndices{8});
    CHECK(result.trials[result.pareto_front[1]].config == ValueIndices{19});
}

TEST_CASE_FIXTURE(Scene, "a finalist that is worse in a later objective does not tie")
{
    SUBCASE("as accurate, and slower")
    {
        problem.description.objectives = {{"error_abs"}, {"time"}};
    }
    SUBCASE("as fast, and less accurate")
    {
        problem.description.objectives = {{"time"}, {"error_abs"}};
    }
    judge = [](int x, const Job&) {
        Outcome outcome = timed(x == 7 ? 10 : x == 8 || x == 9 ? 10.01 : 20);
        outcome.observed.set("error_abs", x == 7 || x == 8 || x == 10 ? 0 : 1);
        return outcome;
    };
    const TunerResult result = run();
    CHECK(winner_of(result) == 7);
    CHECK(result.ranking.size() == 4);
    for (const Finalist& finalist : result.ranking)
        CHECK(finalist.is_tied == (finalist.config.at("x") == 8));
}

TEST_CASE_FIXTURE(Scene, "an end before time keeps the best so far")
{
    SUBCASE("cancelled")
    {
        options.is_cancelled = [&] { return measured.size() >= 3; };
        const TunerResult result = run();
        CHECK(result.was_cancelled);
        CHECK(winner_of(result) == measured.rbegin()->first);
        CHECK(other_jobs == 0);
    }
    SUBCASE("by a dead device")
    {
        judge = [](int x, const Job&) {
            return x < 3 ? timed(10 - x) : throw MachineError("the device is gone");
        };
        const TunerResult result = run();
        CHECK(result.machine_fault == "the device is gone");
        CHECK(winner_of(result) == 2);
        CHECK(store.results(store.find(problem.info()).value()).size() == 3);
    }
}

TEST_CASE_FIXTURE(Scene, "a reference that every configuration contradicts is called suspect")
{
    judge = [](int, const Job&) { return Outcome{.status = Status::incorrect, .verified = true}; };
    CHECK(run().ranking.empty());
    CHECK_CONTAINS(notices, "the reference or the tolerance is suspect");
}

TEST_CASE_FIXTURE(Scene, "a device that slows down is reported, and a steady one is not")
{
    for (const bool slows : {false, true}) {
        options.drift_period_ms = 0;
        options.fresh = true;
        int jobs = 0;
        judge = [&](int, const Job&) { return timed(slows && ++jobs > 10 ? 13 : 10); };
        std::ignore = run();
        CHECK((notices.find("runs 30% slower") != std::string::npos) == slows);
    }
}

TEST_CASE_FIXTURE(Scene, "waiting is charged to the device while it works, and to compiling otherwise")
{
    judge = [](int, const Job&) {
        std::this_thread::sleep_for(std::chrono::milliseconds(4));
        Outcome outcome = timed(1);
        outcome.spent = {.compile_ms = 50, .verify_ms = 1, .measure_ms = 2};
        return outcome;
    };
    options.confirms_winner = false;
    const TunerResult result = run();
    CHECK(result.waiting.verify_ms == doctest::Approx(20));
    CHECK(result.waiting.measure_ms == doctest::Approx(40));
    CHECK(result.waiting.compile_ms >= 20);
    CHECK(result.waiting.compile_ms + 60 <= result.wall_ms);
    CHECK(result.workers.compile_ms == 1000);
}

}  // namespace
}  // namespace hone::detail
