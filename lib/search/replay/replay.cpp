#include "search/replay/replay.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/core.h>

namespace hone::detail {
namespace {

std::vector<ValueIndices> recorded_configs(const Recording& recording)
{
    if (recording.entries.empty())
        throw InputError("the recording holds no results");
    std::vector<ValueIndex> indices;
    std::ranges::transform(recording.parameters, std::back_inserter(indices), index_values);
    std::vector<ValueIndices> configs;
    configs.reserve(recording.entries.size());
    for (const RecordedResult& entry : recording.entries) {
        ValueIndices& config = configs.emplace_back(indices.size());
        for (std::size_t i = 0; i < indices.size(); ++i) {
            const auto index = indices[i].find(entry.config.at(recording.parameters[i].name));
            if (index == indices[i].end())
                throw InputError(fmt::format("the result for {} has a value that '{}' does not list",
                                             to_string(entry.config), recording.parameters[i].name));
            config[i] = index->second;
        }
    }
    return configs;
}

/// A file that does not say what an evaluation took still shows that its samples were run.
PhaseTimes phases_of(const Outcome& outcome)
{
    const auto duration = [](double milliseconds) { return milliseconds > 0 ? milliseconds : 0; };
    PhaseTimes spent{duration(outcome.spent.compile_ms), duration(outcome.spent.verify_ms),
                     duration(outcome.spent.measure_ms)};
    if (spent.compile_ms + spent.verify_ms + spent.measure_ms == 0 && outcome.is_ok()) {
        const double sampled = std::accumulate(outcome.samples_ms.begin(), outcome.samples_ms.end(), 0.0);
        spent.measure_ms = duration(std::max(sampled, outcome.time_ms));
    }
    return spent;
}

}  // namespace

ReplayProblem::ReplayProblem(const Recording& recording)
    : ReplayProblem(recording, recorded_configs(recording))
{
}

ReplayProblem::ReplayProblem(const Recording& recording, const std::vector<ValueIndices>& configs)
    : info_{.name = recording.kernel_name,
            .variables = recording.variables,
            .metric_names = recording.metric_names,
            .objectives = recording.objectives},
      space_(Space::from_list(recording.parameters, configs)), outcomes_(configs.size()),
      best_cost_(std::numeric_limits<double>::infinity()), worst_cost_(-best_cost_)
{
    info_.device.name = recording.device_name;
    MeasuredNames names;
    for (std::size_t i = 0; i < configs.size(); ++i) {
        Outcome& outcome = outcomes_[*space_.index_of(configs[i])] = recording.entries[i].outcome;
        names.add(outcome);
        outcome.costs = costs_of(outcome, info_.objectives);
        outcome.spent = phases_of(outcome);
        if (!outcome.costs.empty()) {
            best_cost_ = std::min(best_cost_, outcome.costs[0]);
            worst_cost_ = std::max(worst_cost_, outcome.costs[0]);
        }
    }
    names.require(info_.objectives);
}

Metrics ReplayProblem::metrics(const ValueIndices& config, double, const Metrics&) const
{
    return outcome(config).metrics;
}

const Outcome& ReplayProblem::outcome(const ValueIndices& config) const
{
    return outcomes_[space_.index_of(config).value()];
}

double ReplayProblem::score(std::span<const ValueIndices> tried) const
{
    std::optional<double> found;
    for (const ValueIndices& config : tried)
        if (const std::vector<double>& costs = outcome(config).costs; !costs.empty())
            found = std::min(found.value_or(costs[0]), costs[0]);
    if (!found)
        return 0;
    if (*found == best_cost_)
        return 1;
    if (best_cost_ > 0)
        return best_cost_ / *found;
    if (worst_cost_ < 0)
        return *found / best_cost_;
    return (worst_cost_ - *found) / (worst_cost_ - best_cost_);
}

void ReplayEvaluator::submit(Job job)
{
    ValueIndices& config = job.candidates.at(0).config;
    compiling_.emplace(now_ms_ + problem_->outcome(config).spent.compile_ms, submissions_.size());
    submissions_.push_back({job.id, std::move(config)});
}

std::optional<JobResult> ReplayEvaluator::wait(std::chrono::milliseconds)
{
    if (compiling_.empty())
        return std::nullopt;
    const auto next = compiling_.extract(compiling_.begin());
    Submission& submission = submissions_[next.mapped()];
    submission.is_reported = true;
    const Outcome& outcome = problem_->outcome(submission.config);
    now_ms_ = std::max(now_ms_, next.key()) + outcome.spent.verify_ms + outcome.spent.measure_ms;
    return JobResult{.id = submission.id, .outcomes = {outcome}};
}

std::vector<ValueIndices> ReplayEvaluator::order() const
{
    std::vector<ValueIndices> configs;
    for (const Submission& submission : submissions_)
        if (submission.is_reported)
            configs.push_back(submission.config);
    return configs;
}

MeanScore mean_over_runs(std::span<const double> scores)
{
    const auto count = static_cast<double>(scores.size());
    const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / count;
    if (scores.size() < 2)
        return {mean};
    double squares = 0;
    for (const double score : scores)
        squares += (score - mean) * (score - mean);
    return {mean, std::sqrt(squares / (count - 1) / count)};
}

MeanScore mean_over_recordings(std::span<const MeanScore> scores)
{
    const auto count = static_cast<double>(scores.size());
    double sum = 0;
    double variance = 0;
    bool has_errors = true;
    for (const MeanScore& score : scores) {
        sum += score.mean;
        variance += std::pow(score.standard_error.value_or(0), 2);
        has_errors &= score.standard_error.has_value();
    }
    return {sum / count, has_errors ? std::optional(std::sqrt(variance) / count) : std::nullopt};
}

}  // namespace hone::detail
