#include "plan/outcome.hpp"

#include <array>
#include <cmath>

namespace hone {
namespace {

/// In the order of Status.
constexpr std::array<std::string_view, 7> status_names{
    "ok", "compile_error", "over_limits", "launch_error", "crashed", "timeout", "incorrect"};

}  // namespace

std::string_view to_string(Status status)
{
    return status_names.at(static_cast<std::size_t>(status));
}

namespace detail {

Outcome failure(Status status, std::string message)
{
    return {.status = status, .message = std::move(message)};
}

std::optional<Status> parse_status(std::string_view name)
{
    for (std::size_t i = 0; i < status_names.size(); ++i)
        if (status_names[i] == name)
            return static_cast<Status>(i);
    return std::nullopt;
}

std::optional<double> value_of(const Outcome& outcome, std::string_view name)
{
    if (name == "time")
        return std::isnan(outcome.time_ms) ? std::nullopt : std::optional(outcome.time_ms);
    for (const Metrics* values : {&outcome.metrics, &outcome.observed})
        if (const double* value = values->find(name))
            return *value;
    return std::nullopt;
}

std::vector<double> costs_of(const Outcome& outcome, const std::vector<Objective>& objectives)
{
    std::vector<double> costs;
    for (const Objective& objective : objectives) {
        const auto value = value_of(outcome, objective.name);
        if (!outcome.is_ok() || !value || !std::isfinite(*value))
            return {};
        costs.push_back(objective.maximize ? -*value : *value);
    }
    return costs;
}

}  // namespace detail
}  // namespace hone
