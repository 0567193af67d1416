#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "base/text.hpp"
#include "results/formats/readers.hpp"

namespace hone::detail {
namespace {

/// How many of `to` make one of `from`, if they differ only in an SI prefix: 1000 from "J" to "mJ".
std::optional<double> units_in(std::string_view from, std::string_view to)
{
    static const Named<double> prefixes{{"", 1},    {"n", 1e-9}, {"u", 1e-6}, {"\u00b5", 1e-6}, {"m", 1e-3},
                                        {"k", 1e3}, {"M", 1e6},  {"G", 1e9},  {"T", 1e12}};
    for (const auto& [from_prefix, from_factor] : prefixes)
        for (const auto& [to_prefix, to_factor] : prefixes)
            if (from.starts_with(from_prefix) && to.starts_with(to_prefix) && from != from_prefix &&
                from.substr(from_prefix.size()) == to.substr(to_prefix.size()))
                return from_factor / to_factor;
    return std::nullopt;
}

std::optional<double> unit_ms_in(const JsonField& measurement)
{
    return unit_ms_of(measurement.text_or("unit", ""));
}

std::optional<double> number_of(const JsonField& measurement)
{
    const auto value = measurement.find("value");
    return value ? number_in(value->item()) : std::nullopt;
}

std::vector<double> runtimes_of(const JsonField& result)
{
    const auto times = result.find("times");
    return times && times->find("runtimes") ? times->at("runtimes").numbers() : std::vector<double>();
}

bool lies_among(double value, const std::vector<double>& runtimes)
{
    return !runtimes.empty() && value >= 0.99 * std::ranges::min(runtimes) &&
           value <= 1.01 * std::ranges::max(runtimes);
}

/// The measurement that is the kernel's time: the one named so, else a duration that agrees with the
/// runtimes, or that is an objective where there are none.
std::optional<JsonField> time_measurement(const JsonField& result, const std::vector<Objective>& objectives,
                                          std::optional<double> file_unit_ms)
{
    const std::vector<JsonField> measurements = result.items_of("measurements");
    for (const JsonField& measurement : measurements)
        if (measurement.at("name").text() == "time")
            return measurement;
    const std::vector<double> runtimes = runtimes_of(result);
    for (const JsonField& measurement : measurements) {
        const auto unit_ms = unit_ms_in(measurement);
        if (!unit_ms)
            continue;
        const std::string name = measurement.at("name").text();
        const double value = number_of(measurement).value_or(no_time);
        const bool is_named_so = is_among(to_lower(name), {"time", "runtime", "duration", "totalduration"});
        if (is_named_so ||
            (runtimes.empty() ? std::ranges::count(objectives, name, &Objective::name) > 0
                              : lies_among(value, runtimes) ||
                                    lies_among(value * *unit_ms / file_unit_ms.value_or(1), runtimes)))
            return measurement;
    }
    return std::nullopt;
}

/// The unit of `times` in a file that names none: that of the time, unless the runtimes match it as ms.
double implied_unit_ms(const JsonField& result, const std::optional<JsonField>& time)
{
    const double unit_ms = time ? unit_ms_in(*time).value_or(1) : 1;
    const auto value = time ? number_of(*time) : std::nullopt;
    return value && lies_among(*value * unit_ms, runtimes_of(result)) ? 1 : unit_ms;
}

void read_t4_times(const JsonField& times, double unit_ms, FileRecord& read)
{
    Outcome& outcome = read.entry.outcome;
    if (const auto runtimes = times.find("runtimes"))
        outcome.samples_ms = runtimes->numbers();
    const double run_time = std::accumulate(outcome.samples_ms.begin(), outcome.samples_ms.end(), 0.0);
    for (double& sample : outcome.samples_ms)
        sample *= unit_ms;
    outcome.spent = {.compile_ms =
                         times.number_or("compilation_time", times.number_or("compilation", 0)) * unit_ms,
                     .verify_ms = times.number_or("validation", 0) * unit_ms,
                     .measure_ms = times.number_or("benchmark", run_time) * unit_ms};
    for (const auto& [name, item] : times.members()) {
        const auto number = number_in(item);
        if (!is_among(name, {"runtimes", "compilation_time", "compilation", "validation", "benchmark"}))
            read.others.times.push_back({name, number ? JsonItem{*number * unit_ms} : item});
    }
}

class T4Results {
public:
    std::optional<double> file_unit_ms;
    std::vector<Objective> objectives;  ///< the file's own, whichever the user ranks by
    bool spells_numbers = false;        ///< KTT writes a parameter's value as text

    FileRecord operator()(const JsonField& result, const Recording& header)
    {
        FileRecord read;
        read.entry.config = read_bare_configuration(result.at("configuration"), header);
        for (const Parameter& parameter : header.parameters)
            if (Value& value = read.entry.config.at(parameter.name); spells_numbers && value.is_text())
                value = number_if_possible(value.as_text());
        read.entry.timestamp = result.text_or("timestamp", "");

        // Kernel Tuner writes a correctness of 1 for every result, so that counts only on its own.
        Outcome& outcome = read.entry.outcome;
        if (const auto invalidity = result.find("invalidity"))
            outcome.status = read_status(*invalidity, t4_invalidities);
        else if (result.at("correctness").number() == 0)
            outcome.status = Status::incorrect;

        const auto time = time_measurement(result, objectives, file_unit_ms);
        const double unit_ms = file_unit_ms ? *file_unit_ms : implied_unit_ms(result, time);
        if (const auto times = result.find("times"))
            read_t4_times(*times, unit_ms, read);
        if (const auto value = time ? number_of(*time) : std::nullopt)
            outcome.time_ms =
                *value * (time->text_or("unit", "").empty() ? unit_ms : read_unit_ms(time->at("unit")));
        for (const JsonField& measurement : result.items_of("measurements"))
            read_measurement(measurement, read);

        for (const JsonMember& member : result.members())
            if (!is_own_field(member.name) &&
                !is_among(member.name, {"configuration", "timestamp", "invalidity", "correctness", "times",
                                        "measurements", "objectives"}))
                read.others.record.push_back(member);
        read_own_fields(result, outcome);
        return read;
    }

private:
    void read_measurement(const JsonField& measurement, FileRecord& read)
    {
        const std::string name = measurement.at("name").text();
        const auto value = measurement.find("value");
        if (!value || name == "hone_verified")
            return;
        Outcome& outcome = read.entry.outcome;
        if (value->is<std::string>() && !outcome.is_ok() &&
            (name == "time" || kernel_tuner_errors.contains(value->text())))
            outcome.message = value->text();
        if (name == "time")
            return;

        std::string unit = measurement.text_or("unit", "");
        if (const auto number = number_in(value->item()))
            outcome.metrics.set(name, in_common_unit(measurement, *number, unit));
        else
            read.others.values.push_back({name, value->item()});
        JsonItem::Members labels;
        if (!unit.empty())
            labels.push_back({"unit", {unit}});
        for (const JsonMember& member : measurement.members())
            if (!is_among(member.name, {"name", "value", "unit"}))
                labels.push_back(member);
        if (!labels.empty())
            read.others.labels.push_back({name, {std::move(labels)}});
    }

    /// Results are compared, so durations become ms, and anything else takes the unit that it first had.
    double in_common_unit(const JsonField& measurement, double value, std::string& unit)
    {
        if (unit.empty())
            return value;
        if (const auto time_unit = unit_ms_of(unit)) {
            value *= *time_unit;
            unit = "ms";
        }
        const std::string& first =
            first_units_.try_emplace(measurement.at("name").text(), unit).first->second;
        const auto factor = units_in(unit, first);
        if (!factor)
            measurement.at("unit").fail(
                fmt::format("'{}' cannot be compared with the '{}' of earlier results", unit, first));
        unit = first;
        return value * *factor;
    }

    std::map<std::string, std::string> first_units_;
};

}  // namespace

Reader t4_reader(const JsonField& root, const JsonField* first)
{
    Reader reader{.header = {.format = "t4"}};
    Recording& header = reader.header;
    T4Results results;
    std::optional<JsonField> directions;
    if (const auto metadata = root.find("metadata")) {
        if (const auto unit = metadata->find("timeunit"))
            results.file_unit_ms = read_unit_ms(*unit);
        results.spells_numbers = metadata->text_or("autotuner", "") == "KTT";
        const auto device = metadata->find("device");
        header.device_name =
            metadata->text_or("device_name", device && device->is<std::string>() ? device->text() : "");
        header.kernel_name = metadata->text_or("kernel_name", "");
        directions = metadata->find("objective_higher_is_better");
        if (const auto variables = metadata->find("hone_variables")) {
            header.variables = read_named_values(*variables);
            reader.has_zero_times = true;
        }
    }
    if (first != nullptr) {
        header.parameters = parameters_named_in(first->at("configuration"));
        if (const auto objectives = first->find("objectives"))
            read_objectives(*objectives, directions, header);
        const auto time = time_measurement(*first, header.objectives, results.file_unit_ms);
        if (!results.file_unit_ms && !(time && unit_ms_in(*time)) && (time || !runtimes_of(*first).empty()))
            header.notices.emplace_back("the file names no unit for its times: taking milliseconds");
    }
    results.objectives = header.objectives;
    reader.read = std::move(results);
    return reader;
}

}  // namespace hone::detail
