#include "api/conversions.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/timing/statistics.hpp"
#include "plan/timing/stop_rule.hpp"

namespace hone::detail {
namespace {

Result result_from(const Problem& problem, Configuration config, const Outcome& outcome)
{
    const Interval interval = median_interval(outcome.samples_ms);
    const auto resolution_ns = static_cast<double>(problem.info().device.timer_resolution_ns);
    return {.config = std::move(config),
            .status = outcome.status,
            .message = outcome.message,
            .verified = outcome.verified && outcome.is_ok(),
            .time_ms = outcome.time_ms,
            .low_ms = interval.low,
            .high_ms = interval.high,
            .too_short = outcome.is_ok() && is_too_short_to_time(outcome.time_ms, resolution_ns),
            .samples_ms = outcome.samples_ms,
            .metrics = outcome.metrics,
            .observed = outcome.observed,
            .kernels = outcome.kernels};
}

}  // namespace

Array array_of(const HostArray& array)
{
    return {parse_type(array.type()).value(), array.shape(), array.bytes()};
}

Named<Array> arrays_of(const Arrays& arrays)
{
    Named<Array> converted;
    for (const auto& [name, array] : arrays)
        converted.set(name, array_of(array));
    return converted;
}

Arrays host_arrays_of(Named<Array> arrays)
{
    Arrays converted;
    for (const auto& entry : arrays)
        converted.set(entry.first, host_array_of(std::move(arrays.at(entry.first))));
    return converted;
}

Result result_of(const Problem& problem, const Trial& trial)
{
    Result result = result_from(problem, problem.space().values(trial.config), trial.outcome);
    result.reused = trial.is_reused;
    return result;
}

Tuning heading_of(const Problem& problem)
{
    const ProblemInfo& info = problem.info();
    return {.campaign = info.name,
            .variables = info.variables,
            .device = info.device,
            .space = size_of(problem.space()),
            .objectives = info.objectives,
            .unchecked = problem.unchecked_outputs()};
}

void fill_in(Tuning& tuning, const Problem& problem, const TunerResult& result, double wall_ms)
{
    const ValueIndices standard = problem.default_config();
    tuning.results.reserve(result.trials.size());
    for (const Trial& trial : result.trials) {
        tuning.results.push_back(result_of(problem, trial));
        ++(trial.is_reused ? tuning.reused : tuning.evaluated);
        if (trial.config == standard)
            tuning.baseline = tuning.results.back();
    }
    for (const Finalist& finalist : result.ranking) {
        tuning.finalists.push_back(result_from(problem, finalist.config, finalist.outcome));
        if (finalist.is_tied)
            tuning.ties.push_back(finalist.config);
        if (finalist.is_default)
            tuning.baseline = tuning.finalists.back();
    }
    if (!tuning.finalists.empty())
        tuning.best = tuning.finalists.front();
    for (const std::size_t index : result.pareto_front) {
        const Result& searched = tuning.results[index];
        const auto raced = std::ranges::find(tuning.finalists, searched.config, &Result::config);
        tuning.pareto_front.push_back(raced != tuning.finalists.end() ? *raced : searched);
        tuning.pareto_front.back().reused = searched.reused;
    }

    tuning.interrupted = result.was_cancelled;
    tuning.wall_ms = wall_ms;
    const auto [compile_ms, verify_ms, measure_ms] = result.waiting;
    tuning.time_spent = {compile_ms, verify_ms, measure_ms, result.strategy_ms,
                         wall_ms - compile_ms - verify_ms - measure_ms - result.strategy_ms};
    tuning.worker_time = {result.workers.compile_ms, result.workers.verify_ms, result.workers.measure_ms};
}

void gate_winners(Tuning& tuning, const TunerResult& result)
{
    const auto gate = [](Result& offered, const Outcome& outcome) {
        offered.provisional = !outcome.is_confirmed;
        offered.verified &= outcome.is_confirmed;
    };
    if (tuning.best) {
        gate(*tuning.best, result.ranking.front().outcome);
        tuning.finalists.front() = *tuning.best;
    }
    for (std::size_t i = 0; i < tuning.pareto_front.size(); ++i)
        gate(tuning.pareto_front[i], result.trials[result.pareto_front[i]].outcome);
}

ValueIndices resolve_config(const Problem& problem, const Configuration& values)
{
    const auto& parameters = problem.space().parameters();
    std::vector<std::string> names;
    names.reserve(parameters.size());
    for (const Parameter& parameter : parameters)
        names.push_back(parameter.name);

    ValueIndices config = problem.default_config();
    for (const auto& [name, value] : values) {
        const auto place = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
        if (place == names.size())
            throw InputError(
                fmt::format("the campaign has no parameter '{}'{}", name, did_you_mean(name, names)));
        const auto& allowed = parameters[place].values;
        auto found = std::ranges::find(allowed, value);
        // A command line cannot tell the text "8" from the number.
        if (found == allowed.end())
            found = std::ranges::find(allowed, value.to_string(), &Value::to_string);
        if (found == allowed.end())
            throw InputError(fmt::format("{} is not a value of '{}', which takes {:.200}", value.to_string(),
                                         name, Value(allowed).to_string()));
        config[place] = static_cast<std::uint32_t>(found - allowed.begin());
    }
    if (const Constraint* broken = problem.space().broken_by(config))
        fail_at(broken->location, fmt::format("{} breaks the constraint '{}'",
                                              to_string(problem.space().values(config)), broken->text));
    return config;
}

}  // namespace hone::detail
