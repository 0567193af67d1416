#include <algorithm>

#include "base/text.hpp"
#include "results/formats/readers.hpp"

namespace hone::detail {
namespace {

/// Old files put the error in the place of the objective, whichever that is.
void read_cache_error(const JsonMember& member, Outcome& outcome)
{
    const auto* text = std::get_if<std::string>(&member.item.data);
    if (text == nullptr || !outcome.is_ok())
        return;
    const Status* status = kernel_tuner_errors.find(*text);
    if (status != nullptr || member.name == "__error__" || (member.name == "time" && is_identifier(*text))) {
        outcome.status = status != nullptr ? *status : Status::launch_error;
        outcome.message = *text;
    }
}

FileRecord read_cache_record(const JsonField& record, const Recording& header)
{
    FileRecord read;
    read.entry.config = read_configuration(record, header);
    read.entry.timestamp = record.text_or("timestamp", "");
    Outcome& outcome = read.entry.outcome;
    for (const JsonMember& member : record.members()) {
        if (read.entry.config.contains(member.name))
            continue;
        read_cache_error(member, outcome);
        if (is_own_field(member.name) ||
            is_among(member.name, {"time", "times", "compile_time", "verification_time", "benchmark_time",
                                   "timestamp", "__error__"}))
            continue;
        const auto* time = std::ranges::find_if(
            kernel_tuner_times, [&](const auto& names) { return names.first == member.name; });
        if (time != kernel_tuner_times.end())
            read.others.times.push_back({std::string(time->second), member.item});
        else if (const auto number = number_in(member.item))
            outcome.metrics.set(member.name, *number);
        else
            read.others.record.push_back(member);
    }
    if (const auto samples = record.find("times");
        samples && (outcome.is_ok() || samples->is<JsonItem::List>()))
        outcome.samples_ms = samples->numbers();
    if (outcome.is_ok())
        outcome.time_ms = read_time(record, "time");
    outcome.spent = {.compile_ms = record.number_or("compile_time", 0),
                     .verify_ms = record.number_or("verification_time", 0),
                     .measure_ms = record.number_or("benchmark_time", 0)};
    read_own_fields(record, outcome);
    return read;
}

}  // namespace

Reader kernel_tuner_reader(const JsonField& root, const JsonField* /*first*/)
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
    return {std::move(recording), read_cache_record, root.find("hone_variables").has_value()};
}

}  // namespace hone::detail
