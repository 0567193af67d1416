#pragma once

#include <functional>
#include <set>

#include "plan/evaluator.hpp"
#include "support/check.hpp"

namespace hone::detail {

/// The next report, however long it takes.
inline JobResult next_result(Evaluator& evaluator)
{
    auto job_result = evaluator.wait(std::chrono::minutes(2));
    REQUIRE(job_result.has_value());
    return std::move(*job_result);
}

/// What every evaluator owes the tuner. `make_job(i)` gives a job for the i-th of four distinct
/// configurations, of which only the second fails.
inline void check_evaluator_contract(Evaluator& evaluator, const std::function<Job(int)>& make_job)
{
    const auto submit = [&](int index) {
        Job job = make_job(index);
        job.id = 100 + index;
        evaluator.submit(std::move(job));
    };
    CHECK(evaluator.capacity() >= 1);
    CHECK(evaluator.device_count() >= 1);
    CHECK_FALSE(evaluator.wait(std::chrono::milliseconds(0)).has_value());

    for (int index = 0; index < 3; ++index)
        submit(index);
    std::set<std::uint64_t> finished;
    for (int index = 0; index < 3; ++index) {
        const JobResult job_result = next_result(evaluator);
        finished.insert(job_result.id);
        REQUIRE(job_result.outcomes.size() == 1);
        INFO(job_result.outcomes[0].message);
        CHECK(job_result.outcomes[0].is_ok() == (job_result.id != 101));
        CHECK((job_result.outcomes[0].time_ms > 0) == (job_result.id != 101));
        CHECK(job_result.device_index < evaluator.device_count());
    }
    CHECK(finished == std::set<std::uint64_t>{100, 101, 102});

    // A cancelled job is never reported, and the evaluator goes on.
    submit(0);
    evaluator.cancel();
    submit(3);
    CHECK(next_result(evaluator).id == 103);
    CHECK_FALSE(evaluator.wait(std::chrono::milliseconds(20)).has_value());
}

}  // namespace hone::detail
