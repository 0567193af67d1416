#include "search/tuner/stopping.hpp"

#include <algorithm>
#include <map>

#include "results/store/record.hpp"
#include "search/tuner/tuner.hpp"
#include "support/check.hpp"
#include "support/fake_tuning.hpp"

namespace hone::detail {
namespace {

/// Live, but on a clock of its own. Four jobs run side by side, and each takes a second unless `is_slow`.
class ClockedEvaluator : public Evaluator {
public:
    std::function<double(int x)> time_ms = [](int) { return 1.0; };
    std::function<bool(const Job&)> is_slow = [](const Job&) { return false; };
    double now_ms = 0;
    std::vector<Job> submitted;
    std::size_t expected_finalists = 0;

    [[nodiscard]] std::size_t capacity() const override { return 4; }
    [[nodiscard]] std::optional<double> simulated_ms() const override { return now_ms; }
    void cancel() override { running_.clear(); }
    void expect_finalists(const std::vector<Plan>& plans) override { expected_finalists = plans.size(); }

    void submit(Job job) override
    {
        submitted.push_back(job);
        running_.emplace(now_ms + (is_slow(job) ? 500'000 : 1000), std::move(job));
    }

    std::optional<JobResult> wait(std::chrono::milliseconds patience) override
    {
        if (running_.empty() || running_.begin()->first > now_ms) {
            now_ms += static_cast<double>(patience.count());
            return std::nullopt;
        }
        const Job job = std::move(running_.extract(running_.begin()).mapped());
        JobResult job_result{.id = job.id};
        for (const Candidate& candidate : job.candidates)
            job_result.outcomes.push_back(timed(time_ms(static_cast<int>(candidate.config[0]))));
        return job_result;
    }

private:
    std::multimap<double, Job> running_;
};

struct ClockedScene {
    FakeProblem problem{100};
    ClockedEvaluator evaluator;
    TunerOptions options{.drift_period_ms = 1e9};
    std::string notices;

    TunerResult run()
    {
        options.on_notice = [&](const std::string& text) { notices += text + "\n"; };
        return run_tuner(problem, *make_strategy({problem.space(), options.search}), evaluator, options);
    }
};

TEST_CASE("small gains add up to one that renews patience, in any objective, and failures use it up")
{
    const auto count_after = [](const std::vector<std::vector<double>>& results) {
        Patience patience;
        for (const auto& costs : results)
            patience.add(costs);
        return patience.results_without_gain();
    };
    CHECK(count_after({{100}, {99.5}, {}, {120}}) == 3);
    CHECK(count_after({{100}, {99.5}, {98.9}}) == 0);
    CHECK(count_after({{-100}, {-100.5}}) == 1);
    CHECK(count_after({{-100}, {-102}}) == 0);
    CHECK(count_after({{100, 5}, {200, 4}}) == 0);
}

TEST_CASE_FIXTURE(ClockedScene, "a search stops when its patience ends, and stays stopped when it is resumed")
{
    Store store{":memory:", Store::Access::write};
    options.store = &store;
    options.search = {.strategy = "brute_force", .patience = 12};
    evaluator.time_ms = [](int x) { return 10.0 + std::abs(x - 7); };
    const TunerResult result = run();
    CHECK(result.trials.size() == 8 + 12);
    CHECK(result.ranking.at(0).config.at("x").as_int() == 7);
    CHECK(run().trials.size() == 8 + 12);
}

TEST_CASE_FIXTURE(ClockedScene, "auto spends its whole budget without waiting for a straggler")
{
    options.search.max_evals = 30;
    evaluator.is_slow = [](const Job& job) { return job.id == 27; };
    CHECK(run().trials.size() == 30);
    CHECK(evaluator.now_ms < 60'000);
}

TEST_CASE_FIXTURE(ClockedScene,
                  "a straggler is awaited where it is the default, or part of a promised sequence")
{
    options.search.max_evals = 30;
    evaluator.is_slow = [](const Job& job) { return job.id == 27; };
    SUBCASE("the default")
    {
        evaluator.is_slow = [](const Job& job) { return job.id == 1; };
    }
    SUBCASE("a sample")
    {
        options.search.strategy = "random_sample";
    }
    SUBCASE("the whole space")
    {
        options.search.max_evals = 100;
    }
    CHECK(run().trials.size() == options.search.max_evals);
    CHECK(evaluator.now_ms > 500'000);
}

TEST_CASE_FIXTURE(ClockedScene,
                  "a long search without a bound says so once, early, with its estimate and the flags")
{
    problem = FakeProblem(7200);
    options.is_cancelled = [&] { return evaluator.now_ms > 20'000; };
    SUBCASE("without a bound")
    {
        std::ignore = run();
        CHECK_CONTAINS(notices, "about 3");
        CHECK_CONTAINS(
            notices, " minutes at this pace; interrupt it and give --max-evals, --time-limit or --patience");
        CHECK(notices.find("no bound") == notices.rfind("no bound"));
    }
    SUBCASE("but not with one, or if it is short")
    {
        options.search = {.strategy = "brute_force", .max_evals = 7000};
        std::ignore = run();
        CHECK(notices.find("no bound") == std::string::npos);
        CHECK_FALSE(explain_long_search(100, 40, 10'000));
        CHECK_CONTAINS(explain_long_search(1e12, 40, 10'000).value(), "years");
    }
}

TEST_CASE_FIXTURE(ClockedScene,
                  "only the search's own jobs may share a build, and the finalists are announced")
{
    std::ignore = run();
    CHECK(evaluator.expected_finalists > 1);
    CHECK(std::ranges::count(evaluator.submitted, Task::race, &Job::task) == 1);
    for (const Job& job : evaluator.submitted)
        CHECK(job.may_merge_builds == (job.task == Task::measure));
}

}  // namespace
}  // namespace hone::detail
