#include "results/formats/stored.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "results/formats/survey.hpp"
#include "results/store/encoding.hpp"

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

/// Equal for the same result of the same configuration, in whatever order its metrics come.
std::uint64_t fingerprint_of(std::string_view config_key, const Outcome& outcome)
{
    const auto hash_of = [](double number) { return std::isnan(number) ? 0 : std::hash<double>{}(number); };
    std::uint64_t metrics = 0;
    for (const auto& [name, value] : outcome.metrics)
        metrics += (hash_text(name) | 1) * (hash_of(value) + 1);
    const std::array<std::uint64_t, 5> parts{
        hash_text(config_key), static_cast<std::uint64_t>(outcome.status), hash_of(outcome.time_ms),
        hash_bytes(std::as_bytes(std::span(outcome.samples_ms))), metrics};
    return hash_bytes(std::as_bytes(std::span(parts)));
}

ProblemInfo info_of_recording(const Recording& recording, const RecordedResult& first)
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
        info.device.name = "unknown device";
        info.identity.set("origin", digest(fmt::format("{} {} {}", key_of(first.config),
                                                       first.outcome.time_ms, first.timestamp)));
    }
    return info;
}

/// Stores a recording's entries as they come.
class Importer {
public:
    Importer(Store& store, const Recording& header, const RecordedResult& first)
        : store_(store), header_(header), info_(info_of_recording(header, first))
    {
        imported_.notices = header.notices;
        const auto id = store.find(info_);
        if (!id)
            return;
        imported_.problem = *id;
        // Superseded results count too, or two files that disagree would add to each other without end.
        store.for_each_outcome(*id, [&](std::string_view key, const Outcome& outcome) {
            stored_.push_back(fingerprint_of(key, outcome));
        });
        std::ranges::sort(stored_);
        for (const StoredProblem& problem : store.problems())
            if (problem.id == *id)
                reconcile(problem.info.objectives);
    }

    void add(const RecordedResult& entry)
    {
        const Outcome& outcome = entry.outcome;
        if (!stored_.empty() &&
            std::ranges::binary_search(stored_, fingerprint_of(key_of(entry.config), outcome))) {
            ++imported_.already_stored;
            return;
        }
        at_ms_ += outcome.spent.compile_ms + outcome.spent.verify_ms + outcome.spent.measure_ms;
        store_.add(run(), entry.config, outcome, at_ms_, entry.timestamp, entry.other_fields);
        ++imported_.added;
    }

    [[nodiscard]] const Imported& imported() const { return imported_; }

private:
    const StoredRun& run()
    {
        if (!run_) {
            run_ = store_.begin_run(info_, header_.parameters, "import", 0);
            imported_.problem = run_->problem;
        }
        return *run_;
    }

    /// A guess gives way to the direction that is stored. Other objectives take a run, even of no results.
    void reconcile(const std::vector<Objective>& stored)
    {
        for (Objective& objective : info_.objectives) {
            const auto same = std::ranges::find(stored, objective.name, &Objective::name);
            if (header_.is_direction_guessed && same != stored.end() && *same != objective) {
                std::erase(imported_.notices, direction_notice(objective));
                objective = *same;
            }
        }
        if (info_.objectives != stored)
            run();
    }

    Store& store_;
    const Recording& header_;
    ProblemInfo info_;
    std::vector<std::uint64_t> stored_;  ///< fingerprints, sorted
    std::optional<StoredRun> run_;
    double at_ms_ = 0;
    Imported imported_;
};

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
    Survey survey(recording);
    for (StoredResult& result : results)
        if (auto config = in_order_of(recording.parameters, result.config))
            survey.add({std::move(*config), std::move(result.outcome),
                        result.timestamp.empty() ? starts[result.run] : result.timestamp,
                        std::move(result.other_fields)});
    if (const std::size_t others = results.size() - survey.size(); others > 0)
        recording.notices.push_back(fmt::format("left out {} results that have other parameters", others));
    return collect(std::move(survey).finish(std::move(recording), false));
}

Imported import_recording(Store& store, const RecordingStream& recording)
{
    std::optional<Importer> importer;
    store.atomically([&] {
        recording.for_each([&](const RecordedResult& entry) {
            if (!importer)
                importer.emplace(store, recording.header, entry);
            importer->add(entry);
        });
    });
    return importer ? importer->imported() : Imported{.notices = recording.header.notices};
}

}  // namespace hone::detail
