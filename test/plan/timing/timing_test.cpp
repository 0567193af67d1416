#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <vector>

#include "base/random.hpp"
#include "plan/timing/drift.hpp"
#include "plan/timing/statistics.hpp"
#include "plan/timing/stop_rule.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

using Samples = std::vector<double>;

TEST_CASE("the median's interval has the ranks of the sign test's table")
{
    for (const auto& [count, low, high] :
         {std::tuple{5, 1, 5}, {6, 1, 6}, {10, 2, 9}, {20, 6, 15}, {100, 40, 61}}) {
        Samples ranks(count);
        std::iota(ranks.rbegin(), ranks.rend(), 1);
        CHECK(median(ranks) == (count + 1) / 2.0);
        CHECK(median_interval(ranks).low == low);
        CHECK(median_interval(ranks).high == high);
    }
}

TEST_CASE("the interval holds the true median of skewed noise 95 times in 100")
{
    Random random(3);
    int hits = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        Samples samples(31);
        std::ranges::generate(samples, [&] { return std::exp(random.normal()); });
        hits += median_interval(samples).overlaps({1, 1}) ? 1 : 0;
    }
    CHECK(hits >= 1900);
    CHECK(hits < 1980);
}

TEST_CASE("sampling stops when the median is known, or the time is spent")
{
    CHECK_FALSE(should_stop(Samples{1, 1}, 0, {}));
    CHECK(should_stop(Samples{1, 1.005, 1.01}, 0, {}));
    CHECK_FALSE(should_stop(Samples{1, 1.2, 1.01}, 0, {}));
    CHECK(should_stop(Samples{1, 1.2, 1.01}, 500, {}));
    // An outlier stops mattering once there are enough samples to spare it.
    CHECK(should_stop(Samples{1, 9, 1, 1, 1, 1, 1, 1, 1}, 0, {}));
    CHECK_FALSE(should_stop(Samples{1, 1, 1, 1}, 1e6, StopRule::fixed(5)));
    CHECK(should_stop(Samples{1, 2, 3, 4, 5}, 0, StopRule::fixed(5)));
}

TEST_CASE("a hopeless candidate is dropped early, but not for one stall")
{
    const StopRule rule{.time_to_beat_ms = 3};
    CHECK(should_stop(Samples{40}, 0, rule));
    CHECK_FALSE(should_stop(Samples{8}, 0, rule));
    CHECK(should_stop(Samples{8, 7}, 0, rule));
    CHECK_FALSE(should_stop(Samples{8, 3.1}, 0, rule));
    CHECK(is_far_behind(17, {.time_to_beat_ms = 3}));
    CHECK_FALSE(is_far_behind(15, {.time_to_beat_ms = 3}));
    CHECK_FALSE(is_far_behind(1000, {}));
    // A sample that the checked run bears out needs no other.
    CHECK(should_stop(Samples{3.5}, 0, {.time_to_beat_ms = 3, .checked_run_ms = 3.51}));
    CHECK_FALSE(should_stop(Samples{3.5}, 0, {.time_to_beat_ms = 3, .checked_run_ms = 5}));
    CHECK_FALSE(should_stop(Samples{3.1}, 0, {.time_to_beat_ms = 3, .checked_run_ms = 3.1}));
}

TEST_CASE("a race has enough rounds for an interval unless the kernel is very slow")
{
    CHECK_FALSE(is_race_over(5, 10'000));
    CHECK_FALSE(is_race_over(50, 100));
    CHECK(is_race_over(9, 600));
    CHECK(is_race_over(3, 60'000));
    CHECK(is_too_short_to_time(0.005, 1000));
    CHECK(is_too_short_to_time(5, 1e6));
    CHECK_FALSE(is_too_short_to_time(0.05, 1000));
}

TEST_CASE("a race ends early once the ties are certain, and the others are out of reach")
{
    const auto around = [](double time_ms, double spread, int count = 9) {
        std::vector<double> samples;
        samples.reserve(count);
        for (int i = 0; i < count; ++i)
            samples.push_back(time_ms * (1 + spread * (i % 3 - 1)));
        return samples;
    };
    CHECK(is_race_settled(std::vector{around(1, 0.001), around(1.002, 0.001), around(2, 0.005)}));
    CHECK_FALSE(is_race_settled(std::vector{around(1, 0, 8), around(2, 0, 8)}));
    CHECK_FALSE(is_race_settled(std::vector{around(1, 0.001), around(1.005, 0.005)}));
    CHECK_FALSE(is_race_settled(std::vector{around(1, 0.005), around(2, 0.001)}));
}

TEST_CASE("a kernel of a few microseconds is sampled in batches, which are fewer and can be hopeless")
{
    CHECK(runs_in_sample(0.005) == 8);
    CHECK(runs_in_sample(0.05) == 1);
    // A timer that ticks each microsecond, and one stall.
    CHECK(interquartile_mean(Samples{4, 5, 4, 90, 5, 4, 4, 5}) == 4.5);

    const Samples noisy{0.004, 0.005, 0.006, 0.007}, slow{0.009, 0.009};
    CHECK_FALSE(should_stop(noisy, 0, {}));
    CHECK(should_stop(noisy, 0, {.runs_in_sample = 8}));
    CHECK_FALSE(should_stop(slow, 0, {.time_to_beat_ms = 0.004}));
    CHECK(should_stop(slow, 0, {.time_to_beat_ms = 0.004, .runs_in_sample = 8}));
}

TEST_CASE("drift needs two measurements in a row beyond the noise")
{
    DriftWatch watch;
    CHECK_FALSE(watch.add(Samples{10, 10.1, 9.9}));
    CHECK_FALSE(watch.add(Samples{12, 12, 12}));
    CHECK_FALSE(watch.add(Samples{10, 12, 12}));
    CHECK_FALSE(watch.add(Samples{12, 12, 12}));
    CHECK(watch.add(Samples{12, 12, 12}) == 1.2);
}

}  // namespace
}  // namespace hone::detail
