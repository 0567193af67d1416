#include "api/tuning_json.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "results/store/encoding.hpp"

namespace hone {
namespace {

using detail::Json;
using detail::json_of;

/// An integer wherever one can hold it.
Json count_json(double count)
{
    return count < 0x1p63 ? Json(static_cast<std::uint64_t>(std::llround(count))) : Json(count);
}

Json result_json(const Result& result)
{
    const bool is_ok = result.status == Status::ok;
    Json json = Json::object();
    json["config"] = json_of(result.config);
    json["status"] = to_string(result.status);
    json["verified"] = result.verified;
    json["provisional"] = result.provisional;
    json["time_ms"] = is_ok ? Json(result.time_ms) : Json();
    json["interval_ms"] = is_ok ? Json::array({result.low_ms, result.high_ms}) : Json();
    json["samples_ms"] = result.samples_ms;
    json["too_short"] = result.too_short;
    json["metrics"] = json_of(result.metrics);
    json["observed"] = json_of(result.observed);
    json["kernels"] = detail::encode(result.kernels);
    json["message"] = result.message;
    json["reused"] = result.reused;
    return json;
}

Json results_json(const std::vector<Result>& results)
{
    Json list = Json::array();
    for (const Result& result : results)
        list.push_back(result_json(result));
    return list;
}

Metrics phases_of(const TimeSpent& spent)
{
    return {{"compile", spent.compile_ms}, {"verify", spent.verify_ms}, {"measure", spent.measure_ms}};
}

}  // namespace

Json detail::json_of(const Device& device)
{
    return json_of(Named<Value>{{"index", device.index},
                                {"name", device.name},
                                {"vendor", device.vendor},
                                {"type", device.type},
                                {"platform", device.platform},
                                {"driver", device.driver},
                                {"version", device.version},
                                {"compute_units", device.compute_units},
                                {"clock_mhz", device.clock_mhz},
                                {"max_work_group_size", device.max_work_group_size},
                                {"local_mem_size", device.local_mem_size},
                                {"global_mem_size", device.global_mem_size},
                                {"max_alloc_size", device.max_alloc_size},
                                {"max_constant_size", device.max_constant_size},
                                {"has_double", device.has_double},
                                {"has_images", device.has_images},
                                {"compute_capability", device.compute_capability},
                                {"backend", device.backend}});
}

Json detail::json_of(const SpaceSize& space)
{
    Json json = Json::object();
    json["valid"] = count_json(space.valid);
    json["total"] = count_json(space.total);
    json["estimated"] = space.is_estimate;
    return json;
}

std::string to_json(const Tuning& tuning)
{
    Json json = Json::object();
    json["campaign"] = tuning.campaign;
    json["variables"] = json_of(tuning.variables);
    json["device"] = json_of(tuning.device);
    json["device_count"] = tuning.device_count;
    json["space"] = json_of(tuning.space);
    for (const auto& [name, maximize] : tuning.objectives)
        json["objectives"].push_back(json_of(Named<Value>{{maximize ? "maximize" : "minimize", name}}));
    json["evaluated"] = tuning.evaluated;
    json["reused"] = tuning.reused;
    json["best"] = tuning.best ? result_json(*tuning.best) : Json();
    json["ties"] = Json::array();
    for (const Configuration& config : tuning.ties)
        json["ties"].push_back(json_of(config));
    json["baseline"] = tuning.baseline ? result_json(*tuning.baseline) : Json();
    json["finalists"] = results_json(tuning.finalists);
    if (tuning.objectives.size() > 1)
        json["pareto_front"] = results_json(tuning.pareto_front);
    if (const auto& sanitized = tuning.sanitized) {
        json["sanitized"]["clean"] = sanitized->is_clean;
        json["sanitized"]["variables"] = json_of(sanitized->variables);
        json["sanitized"]["message"] = sanitized->message;
    }
    json["unchecked"] = tuning.unchecked;
    if (!tuning.advice.empty())
        json["advice"] = tuning.advice;
    json["interrupted"] = tuning.interrupted;
    json["notices"] = tuning.notices;
    json["wall_ms"] = tuning.wall_ms;
    Metrics spent = phases_of(tuning.time_spent);
    spent.set("strategy", tuning.time_spent.strategy_ms);
    spent.set("framework", tuning.time_spent.framework_ms);
    json["time_spent_ms"] = json_of(spent);
    json["worker_time_ms"] = json_of(phases_of(tuning.worker_time));
    json["results"] = results_json(tuning.results);
    return detail::dump(json);
}

}  // namespace hone
