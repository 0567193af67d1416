#include "results/formats/readers.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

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

std::optional<bool> stated_direction(const JsonField& directions, const std::string& name, std::size_t index)
{
    std::optional<JsonField> direction = directions;
    if (directions.is<JsonItem::Members>())
        direction = directions.find(name);
    else if (directions.is<JsonItem::List>())
        direction =
            index < directions.items().size() ? std::optional(directions.items()[index]) : std::nullopt;
    if (!direction || direction->is<std::nullptr_t>())
        return std::nullopt;
    if (!direction->value().is_number())
        direction->fail("expected true or false");
    return direction->value().as_bool();
}

}  // namespace

std::string OtherFields::text() const
{
    Json json;
    for (const auto& [part, members] :
         {std::pair{"record", &record}, {"times", &times}, {"values", &values}, {"labels", &labels}})
        for (const auto& [name, item] : *members)
            json[part][name] = json_of_item(item);
    return json.is_null() ? "" : dump(json);
}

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

std::vector<Parameter> parameters_named_in(const JsonField& object)
{
    std::vector<Parameter> parameters;
    for (const auto& [name, item] : object.members())
        parameters.push_back({name, {}});
    return parameters;
}

Configuration read_bare_configuration(const JsonField& object, const Recording& recording)
{
    Configuration config = read_configuration(object, recording);
    if (config.size() != object.members().size())
        object.fail("a parameter is repeated, or is not in the first result");
    return config;
}

Value number_if_possible(const std::string& text)
{
    const char* end = text.data() + text.size();
    std::int64_t integer = 0;
    if (const auto result = std::from_chars(text.data(), end, integer);
        result.ec == std::errc() && result.ptr == end)
        return integer;
    double real = 0;
    if (const auto result = std::from_chars(text.data(), end, real);
        result.ec == std::errc() && result.ptr == end)
        return real;
    return text;
}

double read_time(const JsonField& record, std::string_view name)
{
    if (const auto time = record.find(name))
        return time->number();
    return std::ranges::count(record.members(), name, &JsonMember::name) > 0
               ? std::numeric_limits<double>::infinity()
               : no_time;
}

std::optional<double> unit_ms_of(std::string_view name)
{
    static const Named<double> prefixes{{"", 1e3},   {"m", 1},         {"milli", 1},     {"mili", 1},
                                        {"u", 1e-3}, {"\u00b5", 1e-3}, {"\u03bc", 1e-3}, {"micro", 1e-3},
                                        {"n", 1e-6}, {"nano", 1e-6}};
    const std::string lower = to_lower(trim(name));
    for (const std::string_view seconds : {"seconds", "second", "secs", "sec", "s"})
        if (lower.ends_with(seconds))
            if (const double* factor = prefixes.find(lower.substr(0, lower.size() - seconds.size())))
                return *factor;
    return std::nullopt;
}

double read_unit_ms(const JsonField& field)
{
    if (const auto unit = unit_ms_of(field.text()))
        return *unit;
    field.fail(fmt::format("unknown unit '{}'; expected seconds, milliseconds, microseconds or nanoseconds",
                           field.text()));
}

Status read_status(const JsonField& field, const Named<Status>& statuses)
{
    if (const Status* status = statuses.find(field.text()))
        return *status;
    field.fail(
        fmt::format("'{}' is not one of {}", field.text(), fmt::join(std::views::keys(statuses), ", ")));
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names)
{
    return std::ranges::find(names, name) != names.end();
}

void read_objectives(const JsonField& names, const std::optional<JsonField>& directions, Recording& recording)
{
    std::vector<Objective> objectives;
    for (const JsonField& field : names.is<JsonItem::List>() ? names.items() : std::vector{names}) {
        const std::string& name = field.text();
        const auto stated =
            directions ? stated_direction(*directions, name, objectives.size()) : std::nullopt;
        recording.is_direction_guessed |= !stated && name != "time";
        objectives.push_back({name, stated.value_or(sounds_maximised(name))});
    }
    if (!objectives.empty())
        recording.objectives = std::move(objectives);
}

bool is_own_field(std::string_view name)
{
    return is_among(name, {"hone_status", "hone_message", "hone_verified", "hone_confirmed"});
}

void read_own_fields(const JsonField& record, Outcome& outcome)
{
    if (!outcome.is_ok()) {
        const auto status = parse_status(record.text_or("hone_status", ""));
        outcome.status = status && status != Status::ok ? *status : outcome.status;
        outcome.message = record.text_or("hone_message", outcome.message);
    }
    outcome.verified = record.number_or("hone_verified", 0) != 0;
    outcome.is_confirmed = record.number_or("hone_confirmed", 0) != 0;
}

}  // namespace hone::detail
