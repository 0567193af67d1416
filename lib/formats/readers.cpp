#include "formats/readers.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "store/encoding.hpp"

namespace hone::detail {
namespace {

bool sounds_maximised(std::string_view name)
{
    const std::string lower = to_lower(name);
    for (const std::string_view rate : {"/s", "/sec", "/w", "/watt", "/j", "/joule"})
        if (lower.ends_with(rate) || contains(lower, std::string(rate) + " "))
            return true;
    for (const std::string_view word : {"flop", "throughput", "bandwidth", "fitness", "efficiency", "speed"})
        if (contains(lower, word) && !contains(lower, "/"))
            return true;
    return false;
}

void drop_repeats(Recording& recording)
{
    std::unordered_map<std::string, std::size_t> places;
    std::vector<RecordedResult> kept;
    kept.reserve(recording.entries.size());
    for (RecordedResult& entry : recording.entries) {
        const auto [place, is_new] = places.emplace(key_of(entry.config), kept.size());
        if (is_new)
            kept.push_back(std::move(entry));
        else
            kept[place->second] = std::move(entry);
    }
    if (const std::size_t repeats = recording.entries.size() - kept.size(); repeats > 0)
        recording.notices.push_back(
            fmt::format("{} records repeat a configuration: the last counts", repeats));
    recording.entries = std::move(kept);
}

/// Equal for 1, 1.0 and true: NumPy turns one into another between a file's header and its records.
std::string loose_key(const Value& value)
{
    const bool is_exact = value.is_number() && std::abs(value.as_float()) < 0x1p53;
    return key_of(is_exact ? Value(value.as_float() + 0.0) : value);
}

/// Values that the file declares keep their order. Otherwise numbers are sorted, so that neighbours are near.
void collect_values(Parameter& parameter, std::vector<RecordedResult>& entries)
{
    const std::vector<Value> declared = std::exchange(parameter.values, {});
    std::unordered_map<std::string, std::size_t> places;
    const auto add = [&](const Value& value) {
        const auto [place, is_new] = places.try_emplace(loose_key(value), parameter.values.size());
        if (is_new)
            parameter.values.push_back(value);
        return parameter.values[place->second];
    };
    std::for_each(declared.begin(), declared.end(), add);
    const std::size_t declared_count = parameter.values.size();
    for (RecordedResult& entry : entries)
        entry.config.set(parameter.name, add(entry.config.at(parameter.name)));
    std::vector<Value>& values = parameter.values;
    if (values.size() > declared_count &&
        std::all_of(values.begin(), values.end(), std::mem_fn(&Value::is_number)))
        std::sort(values.begin(), values.end(),
                  [](const Value& a, const Value& b) { return a.as_float() < b.as_float(); });
}

}  // namespace

Named<Value> read_named_values(const JsonField& object)
{
    Named<Value> values;
    for (const auto& [name, item] : object.members())
        values.set(name, JsonField(item, object.path() + "." + name).value());
    return values;
}

Configuration read_configuration(const JsonField& object, const Recording& recording)
{
    Configuration config;
    for (const Parameter& parameter : recording.parameters) {
        const JsonItem::Members& members = object.members();
        const auto member = std::find_if(members.begin(), members.end(),
                                         [&](const auto& other) { return other.name == parameter.name; });
        if (member == members.end())
            object.fail(fmt::format("the parameter '{}' is missing", parameter.name));
        if (const auto* integer = std::get_if<std::int64_t>(&member->item.data))
            config.set(parameter.name, *integer);
        else
            config.set(parameter.name, JsonField(member->item, object.path() + "." + parameter.name).value());
    }
    return config;
}

Configuration read_bare_configuration(const JsonField& object, Recording& recording)
{
    if (recording.entries.empty())
        for (const auto& [name, item] : object.members())
            recording.parameters.push_back({name, {}});
    Configuration config = read_configuration(object, recording);
    if (config.size() != object.members().size())
        object.fail("a parameter is repeated, or is not in the first result");
    return config;
}

void read_objectives(const JsonField& names, const std::optional<JsonField>& directions, Recording& recording)
{
    std::vector<Objective> objectives;
    for (const JsonField& name : names.is<JsonItem::List>() ? names.items() : std::vector{names}) {
        Objective objective{name.text(), sounds_maximised(name.text())};
        if (directions && objectives.size() < directions->items().size()) {
            objective.maximize = directions->items()[objectives.size()].value().as_bool();
        } else if (objective.name != "time") {
            recording.notices.push_back(
                fmt::format("the file does not say which way '{}' is better: taking {}", objective.name,
                            objective.maximize ? "higher" : "lower"));
        }
        objectives.push_back(std::move(objective));
    }
    if (!objectives.empty())
        recording.objectives = std::move(objectives);
}

void read_own_fields(const JsonField& record, Outcome& outcome)
{
    if (!outcome.is_ok()) {
        const auto status = parse_status(record.text_or("hone_status", ""));
        outcome.status = status && status != Status::ok ? *status : outcome.status;
        outcome.message = record.text_or("hone_message", outcome.message);
        outcome.time_ms = 0;
        outcome.samples_ms.clear();
        outcome.metrics = {};
    }
    outcome.verified = record.number_or("hone_verified", 0) != 0;
}

void settle(Recording& recording)
{
    for (Parameter& parameter : recording.parameters)
        collect_values(parameter, recording.entries);
    drop_repeats(recording);

    std::unordered_set<std::string> metrics(recording.metric_names.begin(), recording.metric_names.end());
    for (const RecordedResult& entry : recording.entries)
        for (const auto& [name, value] : entry.outcome.metrics)
            if (metrics.insert(name).second)
                recording.metric_names.push_back(name);

    for (Objective& objective : recording.objectives) {
        const auto has_it = [&](const RecordedResult& entry) {
            return value_of(entry.outcome, objective.name);
        };
        if (std::none_of(recording.entries.begin(), recording.entries.end(), has_it) &&
            objective.name != "time") {
            recording.notices.push_back(
                fmt::format("no result has the objective '{}': taking time", objective.name));
            recording.objectives = {Objective{}};
            break;
        }
    }
    for (RecordedResult& entry : recording.entries)
        entry.outcome.costs = costs_of(entry.outcome, recording.objectives);
}

}  // namespace hone::detail
