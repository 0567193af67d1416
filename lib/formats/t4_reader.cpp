#include <numeric>

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/readers.hpp"

namespace hone::detail {
namespace {

std::optional<double> milliseconds_in(std::string_view unit)
{
    static const Named<double> units{{"milliseconds", 1}, {"miliseconds", 1}, {"ms", 1},
                                     {"seconds", 1e3},    {"s", 1e3},         {"microseconds", 1e-3},
                                     {"us", 1e-3},        {"ns", 1e-6},       {"nanoseconds", 1e-6}};
    const double* factor = units.find(to_lower(unit));
    return factor != nullptr ? std::optional(*factor) : std::nullopt;
}

Status status_of_invalidity(const JsonField& invalidity)
{
    static const Named<Status> statuses{{"correct", Status::ok},
                                        {"timeout", Status::timeout},
                                        {"compile", Status::compile_error},
                                        {"runtime", Status::launch_error},
                                        {"correctness", Status::incorrect},
                                        {"constraints", Status::over_limits}};
    if (const Status* status = statuses.find(invalidity.text()))
        return *status;
    invalidity.fail(fmt::format("'{}' is not correct, timeout, compile, runtime, correctness or constraints",
                                invalidity.text()));
}

void read_t4_times(const JsonField& times, double unit_ms, Outcome& outcome)
{
    if (const auto runtimes = times.find("runtimes"))
        outcome.samples_ms = runtimes->numbers();
    for (double& sample : outcome.samples_ms)
        sample *= unit_ms;
    const double run_ms = std::accumulate(outcome.samples_ms.begin(), outcome.samples_ms.end(), 0.0);
    if (!outcome.samples_ms.empty())
        outcome.time_ms = run_ms / static_cast<double>(outcome.samples_ms.size());
    outcome.spent = {.compile_ms =
                         unit_ms * times.number_or("compilation_time", times.number_or("compilation", 0)),
                     .verify_ms = unit_ms * times.number_or("validation", 0),
                     .measure_ms = unit_ms * times.number_or("benchmark", run_ms / unit_ms)};
}

void read_t4_measurement(const JsonField& measurement, double unit_ms, Outcome& outcome)
{
    const std::string name = measurement.at("name").text();
    const auto value = measurement.find("value");
    if (!value)
        return;
    if (value->is<std::string>()) {
        if (!outcome.is_ok() && (name == "time" || kernel_tuner_failure(value->text())))
            outcome.message = value->text();
    } else if (const auto number = number_in(value->item()); number && name == "time") {
        outcome.time_ms = *number * milliseconds_in(measurement.text_or("unit", "")).value_or(unit_ms);
    } else if (number && name != "hone_verified") {
        outcome.metrics.set(name, *number);
    }
}

Outcome read_t4_outcome(const JsonField& result, double unit_ms)
{
    // Kernel Tuner writes a correctness of 1 for every result, so that counts only on its own.
    Outcome outcome{.time_ms = -1};
    if (const auto invalidity = result.find("invalidity"))
        outcome.status = status_of_invalidity(*invalidity);
    else if (result.at("correctness").number() == 0)
        outcome.status = Status::incorrect;
    if (const auto times = result.find("times"))
        read_t4_times(*times, unit_ms, outcome);
    for (const JsonField& measurement : result.items_of("measurements"))
        read_t4_measurement(measurement, unit_ms, outcome);
    if (outcome.is_ok() && outcome.time_ms < 0) {
        outcome.status = Status::launch_error;
        outcome.message = "no time was recorded";
    }
    read_own_fields(result, outcome);
    return outcome;
}

}  // namespace

Recording read_t4(const JsonField& root)
{
    Recording recording{.format = "t4"};
    double unit_ms = 1;
    std::optional<JsonField> directions;
    if (const auto metadata = root.find("metadata")) {
        const std::string unit = metadata->text_or("timeunit", "ms");
        if (!milliseconds_in(unit))
            metadata->at("timeunit").fail(fmt::format("unknown unit '{}'", unit));
        unit_ms = *milliseconds_in(unit);
        recording.device_name = metadata->text_or("device_name", "");
        recording.kernel_name = metadata->text_or("kernel_name", "");
        directions = metadata->find("objective_higher_is_better");
        if (const auto variables = metadata->find("hone_variables"))
            recording.variables = read_named_values(*variables);
    }
    for (const JsonField& result : root.at("results").items()) {
        if (const auto objectives = result.find("objectives"); objectives && recording.entries.empty())
            read_objectives(*objectives, directions, recording);
        Configuration config = read_bare_configuration(result.at("configuration"), recording);
        recording.entries.push_back(
            {std::move(config), read_t4_outcome(result, unit_ms), result.text_or("timestamp", "")});
    }
    return recording;
}

}  // namespace hone::detail
