#include "formats/stored.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "formats/readers.hpp"
#include "store/encoding.hpp"

namespace hone::detail {
namespace {

/// Nothing unless `config` has exactly these parameters.
std::optional<Configuration> in_order_of(const std::vector<Parameter>& parameters,
                                         const Configuration& config)
{
    Configuration ordered;
    for (const Parameter& parameter : parameters)
        if (const Value* value = config.find(parameter.name))
            ordered.set(parameter.name, *value);
    const bool is_whole = ordered.size() == parameters.size() && config.size() == parameters.size();
    return is_whole ? std::optional(std::move(ordered)) : std::nullopt;
}

bool is_same_result(const Outcome& one, const Outcome& other)
{
    return one.status == other.status && one.time_ms == other.time_ms && one.samples_ms == other.samples_ms &&
           one.metrics == other.metrics;
}

ProblemInfo info_of_recording(const Recording& recording)
{
    ProblemInfo info{.name = recording.kernel_name,
                     .variables = recording.variables,
                     .device = {.name = recording.device_name},
                     .metric_names = recording.metric_names,
                     .objectives = recording.objectives};
    Named<Value> names;
    for (const Parameter& parameter : recording.parameters)
        names.set(parameter.name, true);
    info.identity.set("imported", digest(recording.format + key_of(names) + key_of(recording.variables)));
    // Two files that name no device may come from different ones. The first record tells them apart, and
    // stays the same while a cache grows.
    if (recording.device_name.empty()) {
        const RecordedResult& first = recording.entries.front();
        info.device.name = "unknown device";
        info.identity.set("origin", digest(fmt::format("{} {} {}", key_of(first.config),
                                                       first.outcome.time_ms, first.timestamp)));
    }
    return info;
}

}  // namespace

Recording recording_of(const Store& store, const StoredProblem& problem)
{
    Recording recording{.format = "hone",
                        .device_name = problem.info.device.name,
                        .kernel_name = problem.info.name,
                        .variables = problem.info.variables,
                        .metric_names = problem.info.metric_names,
                        .objectives = problem.info.objectives};
    std::vector<StoredResult> results = store.results(problem.id);
    for (const Parameter& parameter : problem.parameters)
        if (results.empty() || results.back().config.contains(parameter.name))
            recording.parameters.push_back(parameter);
    std::unordered_map<RunId, std::string> starts;
    for (const StoredRun& run : store.runs(problem.id))
        starts[run.id] = run.started;
    for (StoredResult& result : results)
        if (auto config = in_order_of(recording.parameters, result.config))
            recording.entries.push_back({std::move(*config), std::move(result.outcome), starts[result.run]});
    if (const std::size_t others = results.size() - recording.entries.size(); others > 0)
        recording.notices.push_back(fmt::format("left out {} results that have other parameters", others));
    settle(recording);
    return recording;
}

Imported import_recording(Store& store, const Recording& recording)
{
    Imported imported;
    if (recording.entries.empty())
        return imported;
    const ProblemInfo info = info_of_recording(recording);
    // Superseded results count too, or two files that disagree would add to each other without end.
    std::unordered_multimap<std::string, Outcome> stored;
    if (const auto problem = store.find(info)) {
        imported.problem = *problem;
        for (const StoredRun& run : store.runs(*problem))
            for (StoredResult& result : store.results(*problem, run.id))
                if (const auto config = in_order_of(recording.parameters, result.config);
                    config && result.run == run.id)
                    stored.emplace(key_of(*config), std::move(result.outcome));
    }

    std::optional<StoredRun> run;
    double at_ms = 0;
    for (const RecordedResult& entry : recording.entries) {
        const auto [first, last] = stored.equal_range(key_of(entry.config));
        if (std::any_of(first, last,
                        [&](const auto& old) { return is_same_result(old.second, entry.outcome); })) {
            ++imported.already_stored;
            continue;
        }
        if (!run)
            run = store.begin_run(info, recording.parameters, "import", 0);
        at_ms +=
            entry.outcome.spent.compile_ms + entry.outcome.spent.verify_ms + entry.outcome.spent.measure_ms;
        store.add(*run, entry.config, entry.outcome, at_ms);
        imported.problem = run->problem;
        ++imported.added;
    }
    return imported;
}

}  // namespace hone::detail
