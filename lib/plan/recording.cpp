#include "plan/recording.hpp"

#include <functional>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {

void MeasuredNames::add(const Outcome& outcome)
{
    if (!outcome.is_ok())
        return;
    const auto note = [&](const std::string& name) {
        if (known_.insert(name).second)
            names_.push_back(name);
    };
    if (value_of(outcome, "time"))
        note("time");
    for (const Metrics* values : {&outcome.metrics, &outcome.observed})
        for (const auto& [name, value] : *values)
            note(name);
}

void MeasuredNames::require(const std::vector<Objective>& objectives) const
{
    for (const Objective& objective : objectives) {
        if (names_.empty() || contains(objective.name))
            continue;
        const std::string advice = did_you_mean(objective.name, names_);
        throw InputError(fmt::format("the recording has no value named '{}'{}", objective.name,
                                     advice.empty() ? "; it has " + join(names_, ", ") : advice));
    }
}

std::size_t ValueHash::operator()(const Value& value) const
{
    if (value.is_number())
        return std::hash<double>{}(value.as_float());
    if (value.is_text())
        return std::hash<std::string>{}(value.as_text());
    std::size_t hash = 0;
    for (const Value& item : value.as_list())
        hash = 31 * hash + (*this)(item);
    return hash;
}

ValueIndex index_values(const Parameter& parameter)
{
    ValueIndex indices;
    for (std::uint32_t index = 0; const Value& value : parameter.values)
        indices.emplace(value, index++);
    return indices;
}

}  // namespace hone::detail
