#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "formats/readers.hpp"

namespace hone::detail {
namespace {

/// Early versions gave this time to a configuration that failed.
constexpr double failure_time_ms = 1e20;

bool is_bookkeeping(std::string_view name)
{
    constexpr std::array<std::string_view, 7> names{"time",           "compile_time",  "verification_time",
                                                    "benchmark_time", "strategy_time", "framework_time",
                                                    "hone_verified"};
    return std::find(names.begin(), names.end(), name) != names.end();
}

RecordedResult read_cache_entry(const JsonField& record, const Recording& recording)
{
    RecordedResult entry{read_configuration(record, recording), {}, record.text_or("timestamp", "")};
    Outcome& outcome = entry.outcome;
    for (const auto& [name, item] : record.members()) {
        if (entry.config.contains(name))
            continue;
        if (const auto* text = std::get_if<std::string>(&item.data)) {
            // Old files put the error in the place of the objective, whichever that is.
            const auto status = kernel_tuner_failure(*text);
            const bool is_other_error = name == "__error__" || (name == "time" && is_identifier(*text));
            if ((status || is_other_error) && outcome.is_ok())
                outcome = failure(status.value_or(Status::launch_error), *text);
        } else if (const auto number = number_in(item); number && !is_bookkeeping(name)) {
            outcome.metrics.set(name, *number);
        }
    }
    if (outcome.is_ok()) {
        outcome.time_ms = record.number_or("time", -1);
        if (const auto samples = record.find("times"))
            outcome.samples_ms = samples->numbers();
        if (outcome.time_ms < 0 || outcome.time_ms >= failure_time_ms)
            outcome = failure(Status::launch_error, "no time was recorded");
    }
    outcome.spent = {.compile_ms = record.number_or("compile_time", 0),
                     .verify_ms = record.number_or("verification_time", 0),
                     .measure_ms = record.number_or("benchmark_time", 0)};
    read_own_fields(record, outcome);
    return entry;
}

}  // namespace

std::optional<Status> kernel_tuner_failure(std::string_view text)
{
    if (text == "InvalidConfig")
        return Status::over_limits;
    if (text == "CompilationFailedConfig")
        return Status::compile_error;
    if (text == "RuntimeFailedConfig" || text == "ErrorConfig")
        return Status::launch_error;
    return std::nullopt;
}

Recording read_kernel_tuner_cache(const JsonField& root)
{
    Recording recording{.format = "kernel-tuner",
                        .device_name = root.text_or("device_name", ""),
                        .kernel_name = root.text_or("kernel_name", "")};
    if (const auto variables = root.find("hone_variables"))
        recording.variables = read_named_values(*variables);
    else if (const auto size = root.find("problem_size"))
        recording.variables.set("problem_size", size->value());
    if (const auto objective = root.find("objective"))
        read_objectives(*objective, root.find("objective_higher_is_better"), recording);

    const auto declared = root.find("tune_params");
    for (const JsonField& key : root.at("tune_params_keys").items()) {
        for (const Parameter& earlier : recording.parameters)
            if (earlier.name == key.text())
                key.fail("the parameter '" + key.text() + "' is repeated");
        Parameter& parameter = recording.parameters.emplace_back(Parameter{key.text(), {}});
        if (const auto values = declared ? declared->find(key.text()) : std::nullopt;
            values && values->is<JsonItem::List>())
            parameter.values = values->value().as_list();
    }
    const JsonField cache = root.at("cache");
    for (const auto& [key, item] : cache.members())
        recording.entries.push_back(read_cache_entry({item, "cache[\"" + key + "\"]"}, recording));
    return recording;
}

}  // namespace hone::detail
