#include "search/sizes/shortlist.hpp"

#include <cmath>

#include "support/check.hpp"
#include "support/fake_tuning.hpp"

namespace hone::detail {
namespace {

/// The result of each size, when `outcome_at(size, x)` is what a configuration gives.
std::vector<TunerResult> tune_shared(const std::vector<Variables>& sizes,
                                     const std::function<Outcome(std::size_t, int)>& outcome_at)
{
    const FakeProblem problem(300);
    const auto full = [&] { return make_strategy({problem.space()}); };
    SharedSizes shared(sizes);
    std::vector<TunerResult> results;
    for (std::size_t size = 0; size < sizes.size(); ++size) {
        FakeEvaluator evaluator([&](int x, const Job&) { return outcome_at(size, x); });
        const auto shortlist = shared.shortlist_for(size, problem.space(), full);
        results.push_back(run_tuner(problem, shortlist ? *shortlist : *full(), evaluator, {}));
        shared.learn(size, problem.space(), results.back().trials);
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
        return timed(1 + 0.01 * std::abs(x - best_at(size)));
    });
    std::size_t full = 0, tried = 0;
    for (std::size_t size = 0; size < results.size(); ++size) {
        CHECK(results[size].ranking.at(0).config.at("x") == Value(best_at(size)));
        full += results[size].trials.size() == 300 ? 1 : 0;
        tried += results[size].trials.size();
    }
    CHECK(full == 3);
    CHECK(tried < 32 * 300 / 4);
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
        return size == 1 && x != 250 ? failure(Status::incorrect, "wrong") : timed(1 + x);
    });
    CHECK(results[1].ranking.at(0).config.at("x") == Value(250));
    CHECK(results[2].trials.size() < 40);
}

}  // namespace
}  // namespace hone::detail
