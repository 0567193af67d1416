#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/readers.hpp"
#include "results/formats/recording_file.hpp"

namespace hone::detail {
namespace {

/// Python's str(), by which Kernel Tuner looks a configuration up.
std::string python_text(const Value& value)
{
    if (value.is_bool())
        return value.as_bool() ? "True" : "False";
    if (!value.is_list())
        return value.to_string();
    std::vector<std::string> items;
    for (const Value& item : value.as_list())
        items.push_back(item.is_text() ? "'" + item.as_text() + "'" : python_text(item));
    return "[" + join(items, ", ") + "]";
}

/// A failure that the format has no name for counts as one of the launch.
std::string_view name_among(const Named<Status>& names, Status status)
{
    const auto found = std::ranges::find(names, status, &Named<Status>::Entry::second);
    return found != names.end() ? found->first : name_among(names, Status::launch_error);
}

std::string_view kernel_tuner_error(const Outcome& outcome)
{
    const Status* named = kernel_tuner_errors.find(outcome.message);
    return named != nullptr && *named == outcome.status ? outcome.message
                                                        : name_among(kernel_tuner_errors, outcome.status);
}

/// Observed values and metrics, where they are finite.
Metrics measured_values(const Outcome& outcome)
{
    Metrics values;
    for (const Metrics* part : {&outcome.observed, &outcome.metrics})
        for (const auto& [name, value] : *part)
            if (std::isfinite(value) && name != "time")
                values.set(name, value);
    return values;
}

/// What neither format has a place for. Kernel Tuner copies unknown fields into T4 measurements, which cannot
/// be booleans or objects.
void add_own_fields(Json& record, const Outcome& outcome)
{
    if (outcome.verified)
        record["hone_verified"] = 1;
    if (outcome.is_confirmed)
        record["hone_confirmed"] = 1;
    if (!outcome.is_ok()) {
        record["hone_status"] = to_string(outcome.status);
        record["hone_message"] = outcome.message;
    }
}

Json other_fields_of(const RecordedResult& entry)
{
    return entry.other_fields.empty() ? Json() : Json::parse(entry.other_fields, nullptr, false);
}

/// One member of `OtherFields`, which is empty if the result had none.
const Json& part_of(const Json& others, const std::string& name)
{
    static const Json nothing = Json::object();
    return others.contains(name) && others.at(name).is_object() ? others.at(name) : nothing;
}

void add_missing(Json& object, const Json& members)
{
    for (const auto& member : members.items())
        object.emplace(member.key(), Json(member.value()));
}

Json objective_names(const Recording& recording)
{
    Json names = Json::array();
    for (const Objective& objective : recording.objectives)
        names.push_back(objective.name);
    return names;
}

Json shared_header(const Recording& recording)
{
    Json header{{"device_name", recording.device_name}, {"kernel_name", recording.kernel_name}};
    header["hone_variables"] = json_of(recording.variables);
    for (const Objective& objective : recording.objectives)
        header["objective_higher_is_better"].push_back(objective.maximize);
    return header;
}

Json cache_record(const RecordedResult& entry)
{
    const Outcome& outcome = entry.outcome;
    Json record = json_of(entry.config);
    Json fields{{"compile_time", outcome.spent.compile_ms},
                {"verification_time", outcome.spent.verify_ms},
                {"benchmark_time", outcome.spent.measure_ms}};
    if (!outcome.is_ok()) {
        // Versions before 1.4 look in the first place, and later ones in the second.
        fields["time"] = fields["__error__"] = kernel_tuner_error(outcome);
    } else if (value_of(outcome, "time")) {
        fields["time"] = outcome.time_ms;
        fields["times"] = outcome.samples_ms;
    }
    if (!entry.timestamp.empty())
        fields["timestamp"] = entry.timestamp;
    add_own_fields(fields, outcome);
    for (const auto& [name, value] : measured_values(outcome))
        fields.emplace(name, value);
    for (const auto& field : fields.items())
        if (!record.emplace(field.key(), Json(field.value())).second)
            throw InputError(fmt::format(
                "a Kernel Tuner cache cannot hold both a parameter and a result named '{}'", field.key()));

    const Json others = other_fields_of(entry);
    const Json& times = part_of(others, "times");
    for (const auto& [name, t4_name] : kernel_tuner_times)
        if (times.contains(std::string(t4_name)))
            record.emplace(std::string(name), Json(times.at(std::string(t4_name))));
    add_missing(record, part_of(others, "values"));
    add_missing(record, part_of(others, "record"));
    return record;
}

Json t4_measurements(const Outcome& outcome, const Json& others)
{
    Json values = Json::object();
    if (!outcome.is_ok())
        values["time"] = kernel_tuner_error(outcome);
    else if (value_of(outcome, "time"))
        values["time"] = outcome.time_ms;
    values.update(json_of(measured_values(outcome)));
    values.update(part_of(others, "values"));

    Json measurements = Json::array();
    for (const auto& value : values.items()) {
        Json measurement{
            {"name", value.key()}, {"value", value.value()}, {"unit", value.key() == "time" ? "ms" : ""}};
        measurement.update(part_of(part_of(others, "labels"), value.key()));
        measurements.push_back(std::move(measurement));
    }
    return measurements;
}

Json t4_result(const RecordedResult& entry, const Json& objectives)
{
    const Outcome& outcome = entry.outcome;
    Json result = Json::object();
    if (!entry.timestamp.empty())
        result["timestamp"] = entry.timestamp;
    result["configuration"] = json_of(entry.config);
    result["times"] = {{"compilation_time", outcome.spent.compile_ms},
                       {"compilation", outcome.spent.compile_ms},
                       {"validation", outcome.spent.verify_ms},
                       {"benchmark", outcome.spent.measure_ms},
                       {"framework", 0},
                       {"search_algorithm", 0},
                       {"runtimes", outcome.samples_ms}};
    const Json others = other_fields_of(entry);
    result["times"].update(part_of(others, "times"));
    result["invalidity"] = name_among(t4_invalidities, outcome.status);
    result["correctness"] = outcome.is_ok() ? 1 : 0;
    result["measurements"] = t4_measurements(outcome, others);
    result["objectives"] = objectives;
    add_own_fields(result, outcome);
    add_missing(result, part_of(others, "record"));
    return result;
}

/// An object's members, one to a line, with the object left open.
std::string open_object(const Json& header)
{
    std::string text = "{\n";
    for (const auto& member : header.items())
        text += fmt::format("{}: {},\n", dump(member.key()), dump(member.value()));
    return text;
}

}  // namespace

std::string kernel_tuner_cache_text(const Recording& recording)
{
    // Kernel Tuner would append to an empty cache with a stray comma.
    if (recording.entries.empty())
        throw InputError("there are no results to write");
    Json header = shared_header(recording);
    // Kernel Tuner refuses a cache of another size, and accepts one that gives none. A campaign's variables
    // do not say which size its user would pass.
    if (const Value* size = recording.variables.find("problem_size"))
        header["problem_size"] = json_of(*size);
    header["tune_params_keys"] = Json::array();
    header["tune_params"] = Json::object();
    for (const Parameter& parameter : recording.parameters) {
        header["tune_params_keys"].push_back(parameter.name);
        header["tune_params"][parameter.name] = json_of(Value(parameter.values));
    }
    const Json names = objective_names(recording);
    header["objective"] = names.size() == 1 ? names[0] : names;

    std::vector<std::string> lines;
    for (const RecordedResult& entry : recording.entries) {
        std::vector<std::string> values;
        for (const auto& [name, value] : entry.config)
            values.push_back(python_text(value));
        lines.push_back(dump(join(values, ",")) + ": " + dump(cache_record(entry)));
    }
    // Kernel Tuner reopens a cache by cutting off exactly its last three characters.
    return open_object(header) + "\"cache\": {\n" + join(lines, ",\n") + "}\n}";
}

std::string t4_text(const Recording& recording)
{
    Json metadata = shared_header(recording);
    metadata["timeunit"] = "milliseconds";
    const Json objectives = objective_names(recording);
    std::vector<std::string> lines;
    lines.reserve(recording.entries.size());
    for (const RecordedResult& entry : recording.entries)
        lines.push_back(dump(t4_result(entry, objectives)));
    return open_object({{"schema_version", "1.0.0"}, {"metadata", metadata}}) + "\"results\": [\n" +
           join(lines, ",\n") + "\n]\n}\n";
}

}  // namespace hone::detail
