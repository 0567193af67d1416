#include "search/sizes/shortlist.hpp"

#include <algorithm>
#include <cmath>

#include "support/check.hpp"
#include "support/fake_tuning.hpp"

namespace hone::detail {
namespace {

/// The number x from 0 to 299, as three digits.
class GridProblem : public FakeProblem {
public:
    GridProblem() : FakeProblem(1) {}

    [[nodiscard]] const Space& space() const override { return space_; }
    [[nodiscard]] ValueIndices default_config() const override { return {0, 0, 0}; }

    static int number_of(const ValueIndices& config)
    {
        return static_cast<int>(50 * config[0] + 10 * config[1] + config[2]);
    }

private:
    Space space_{{{"fifties", {0, 1, 2, 3, 4, 5}},
                  {"tens", {0, 1, 2, 3, 4}},
                  {"ones", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}},
                 {}};
};

int winner_of(const TunerResult& result)
{
    return GridProblem::number_of(GridProblem().space().find(result.ranking.at(0).config).value());
}

/// The result of each size, when `outcome_at(size, x)` is what a configuration gives.
std::vector<TunerResult> tune_shared(const std::vector<Variables>& sizes,
                                     const std::function<Outcome(std::size_t, int)>& outcome_at)
{
    const GridProblem problem;
    const auto full = [&] { return make_strategy({problem.space()}); };
    SharedSizes shared(sizes);
    std::vector<TunerResult> results(sizes.size());
    std::vector<std::size_t> order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](std::size_t size) { return shared.leads(size); });
    for (const std::size_t size : order) {
        // The judge is asked about a job's candidates in turn.
        FakeEvaluator evaluator([&, turn = std::size_t{0}](int, const Job& job) mutable {
            const ValueIndices& config = job.candidates[turn].config;
            turn = (turn + 1) % job.candidates.size();
            return outcome_at(size, GridProblem::number_of(config));
        });
        const auto shortlist = shared.shortlist_for(size, problem.space(), full);
        results[size] = run_tuner(problem, shortlist ? *shortlist : *full(), evaluator, {});
        shared.learn(size, problem.space(), results[size].trials);
    }
    return results;
}

std::vector<Variables> doubling_sizes(int count)
{
    std::vector<Variables> sizes(count);
    for (int i = 0; i < count; ++i)
        sizes[i] = {{"n", std::int64_t{1} << i}};
    return sizes;
}

TEST_CASE("a few of many sizes are searched in full, and the rest find their winners from those")
{
    const auto best_at = [](std::size_t size) { return 20 + 8 * static_cast<int>(size); };
    const auto results = tune_shared(doubling_sizes(32), [&](std::size_t size, int x) {
        const int best = best_at(size);
        return timed(1 + 0.1 * (std::abs(x / 50 - best / 50) + std::abs(x % 50 / 10 - best % 50 / 10) +
                                std::abs(x % 10 - best % 10)));
    });
    std::size_t full = 0, tried = 0;
    for (std::size_t size = 0; size < results.size(); ++size) {
        CHECK(winner_of(results[size]) == best_at(size));
        full += results[size].trials.size() == 300 ? 1 : 0;
        tried += results[size].trials.size();
    }
    CHECK(full == 2);
    CHECK(tried < 32 * 300 / 3);
}

TEST_CASE("a winner that no climb leads to is found, if it wins at an end of the range")
{
    const auto results = tune_shared(doubling_sizes(32), [](std::size_t size, int x) {
        return timed(size >= 28 && x == 287 ? 0.5 : 1 + x);
    });
    for (std::size_t size = 0; size < results.size(); ++size)
        CHECK(winner_of(results[size]) == (size >= 28 ? 287 : 0));
}

TEST_CASE("few sizes, and sizes of another kind, are searched in full")
{
    std::vector<Variables> sizes = doubling_sizes(10);
    for (std::size_t size = 0; size < sizes.size(); ++size)
        sizes[size].set("precision", size % 2 == 0 ? "half" : "single");
    for (const TunerResult& result : tune_shared(sizes, [](std::size_t, int x) { return timed(1 + x); }))
        CHECK(result.trials.size() == 300);
}

TEST_CASE("a size at which all that was shortlisted fails is searched in full")
{
    const auto results = tune_shared(doubling_sizes(8), [](std::size_t size, int x) {
        return size == 1 && x != 287 ? failure(Status::incorrect, "wrong") : timed(1 + x);
    });
    CHECK(winner_of(results[1]) == 287);
    CHECK(results[2].trials.size() < 60);
}

}  // namespace
}  // namespace hone::detail
