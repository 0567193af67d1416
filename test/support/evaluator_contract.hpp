#pragma once

#include <functional>
#include <set>

#include "problem/evaluator.hpp"
#include "support/check.hpp"

namespace hone::detail {

/// The next report, however long it takes.
inline Report next_report(Evaluator& evaluator)
{
    auto report = evaluator.wait(std::chrono::minutes(2));
    REQUIRE(report.has_value());
    return std::move(*report);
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
    CHECK(evaluator.lanes() >= 1);
    CHECK_FALSE(evaluator.wait(std::chrono::milliseconds(0)).has_value());

    for (int index = 0; index < 3; ++index)
        submit(index);
    std::set<std::uint64_t> finished;
    for (int index = 0; index < 3; ++index) {
        const Report report = next_report(evaluator);
        finished.insert(report.id);
        REQUIRE(report.outcomes.size() == 1);
        INFO(report.outcomes[0].message);
        CHECK(report.outcomes[0].is_ok() == (report.id != 101));
        CHECK((report.outcomes[0].time_ms > 0) == (report.id != 101));
        CHECK(report.lane < evaluator.lanes());
    }
    CHECK(finished == std::set<std::uint64_t>{100, 101, 102});

    // A cancelled job is never reported, and the evaluator goes on.
    submit(0);
    evaluator.cancel();
    submit(3);
    CHECK(next_report(evaluator).id == 103);
    CHECK_FALSE(evaluator.wait(std::chrono::milliseconds(20)).has_value());
}

}  // namespace hone::detail
