#include "results/formats/readers.hpp"

namespace hone::detail {
namespace {

const Named<Status> ktt_statuses{{"Ok", Status::ok},
                                 {"CompilationFailed", Status::compile_error},
                                 {"DeviceLimitsExceeded", Status::over_limits},
                                 {"ComputationFailed", Status::launch_error},
                                 {"ValidationFailed", Status::incorrect}};

/// KTT's list of names and values, as the object that other formats have.
JsonItem configuration_object(const JsonField& result)
{
    JsonItem::Members members;
    for (const JsonField& pair : result.at("Configuration").items())
        members.push_back({pair.at("Name").text(), pair.at("Value").item()});
    return {std::move(members)};
}

/// Where a result has several launches, each counter is named for its kernel too.
void read_ktt_counters(const std::vector<JsonField>& launches, Metrics& metrics)
{
    for (const JsonField& launch : launches) {
        const std::string prefix = launches.size() > 1 ? launch.text_or("KernelFunction", "") + "." : "";
        for (const std::string name : {"PowerUsage", "EnergyConsumption"})
            if (const auto value = launch.find(name))
                metrics.set(prefix + name, value->number());
        if (const auto profile = launch.find("ProfilingData"))
            for (const JsonField& counter : profile->items_of("Counters"))
                if (const auto value = counter.find("Value"))
                    metrics.set(prefix + counter.at("Name").text(), value->number());
    }
}

FileRecord read_ktt_result(const JsonField& result, const Recording& header, double unit_ms,
                           const std::string& written)
{
    FileRecord read;
    read.entry.config =
        read_bare_configuration({configuration_object(result), result.path() + ".Configuration"}, header);
    read.entry.timestamp = result.text_or("Timestamp", written);
    Outcome& outcome = read.entry.outcome;
    outcome.status = read_status(result.at("Status"), ktt_statuses);
    if (outcome.is_ok())
        outcome.time_ms = read_time(result, "TotalDuration") * unit_ms;
    else
        outcome.message = result.at("Status").text();

    const std::vector<JsonField> launches = result.items_of("ComputationResults");
    read_ktt_counters(launches, outcome.metrics);
    double compiling = 0;
    for (const JsonField& launch : launches)
        compiling += launch.number_or("CompilationOverhead", 0);
    outcome.spent = {.compile_ms = result.number_or("CompilationOverhead", compiling) * unit_ms,
                     .verify_ms = result.number_or("ValidationOverhead", 0) * unit_ms,
                     .measure_ms = outcome.is_ok() ? result.number_or("TotalDuration", 0) * unit_ms : 0};
    for (const auto& [name, t4_name] :
         {std::pair{"SearcherOverhead", "search_algorithm"}, {"DataMovementOverhead", "data"}})
        if (const auto time = result.find(name))
            read.others.times.push_back({t4_name, {time->number() * unit_ms}});
    return read;
}

}  // namespace

Reader ktt_reader(const JsonField& root, const JsonField* first)
{
    const JsonField metadata = root.at("Metadata");
    Recording header{.format = "ktt", .device_name = metadata.text_or("Device", "")};
    if (first != nullptr) {
        header.kernel_name = first->text_or("KernelName", "");
        header.parameters = parameters_named_in({configuration_object(*first), ""});
    }
    return {std::move(header),
            [unit_ms = read_unit_ms(metadata.at("TimeUnit")), written = metadata.text_or("Timestamp", "")](
                const JsonField& result, const Recording& recording) {
                return read_ktt_result(result, recording, unit_ms, written);
            }};
}

}  // namespace hone::detail
