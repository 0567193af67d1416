#pragma once

#include <deque>
#include <functional>
#include <numeric>

#include "plan/evaluator.hpp"
#include "plan/problem.hpp"

namespace hone::detail {

/// One parameter `x` from 0 to count - 1, and the metric `speed`.
class FakeProblem : public Problem {
public:
    explicit FakeProblem(std::size_t count) : space_({{"x", values_up_to(count)}}, {}) {}

    ProblemInfo description{.name = "fake", .identity = {{"source", "one"}}, .metric_names = {"speed"}};

    [[nodiscard]] const ProblemInfo& info() const override { return description; }
    [[nodiscard]] const Space& space() const override { return space_; }
    [[nodiscard]] ValueIndices default_config() const override { return {0}; }
    [[nodiscard]] Plan plan(const ValueIndices&) const override { return {}; }
    [[nodiscard]] Workload workload(std::uint64_t seed) const override { return {.seed = seed}; }
    [[nodiscard]] Metrics metrics(const ValueIndices&, double time_ms, const Metrics&) const override
    {
        return {{"speed", 100 / time_ms}};
    }

private:
    static std::vector<Value> values_up_to(std::size_t count)
    {
        std::vector<int> numbers(count);
        std::iota(numbers.begin(), numbers.end(), 0);
        return {numbers.begin(), numbers.end()};
    }

    Space space_;
};

/// A verified measurement with next to no noise.
[[nodiscard]] inline Outcome timed(double time_ms)
{
    return {.verified = true, .time_ms = time_ms, .samples_ms = {time_ms, time_ms * 1.001, time_ms * 0.999}};
}

/// Answers each job at once, with what `judge` says of each candidate's `x`.
class FakeEvaluator : public Evaluator {
public:
    using Judge = std::function<Outcome(int x, const Job& job)>;

    explicit FakeEvaluator(Judge judge) : judge_(std::move(judge)) {}

    [[nodiscard]] std::size_t capacity() const override { return 4; }
    void submit(Job job) override { jobs_.push_back(std::move(job)); }
    void cancel() override { jobs_.clear(); }

    [[nodiscard]] std::optional<JobResult> wait(std::chrono::milliseconds) override
    {
        if (jobs_.empty())
            return std::nullopt;
        const Job job = std::move(jobs_.front());
        jobs_.pop_front();
        JobResult job_result{.id = job.id};
        for (const Candidate& candidate : job.candidates)
            job_result.outcomes.push_back(judge_(static_cast<int>(candidate.config[0]), job));
        return job_result;
    }

private:
    Judge judge_;
    std::deque<Job> jobs_;
};

}  // namespace hone::detail
