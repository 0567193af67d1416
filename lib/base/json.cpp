#include "base/json.hpp"

#include <cmath>
#include <limits>

#include <nlohmann/json.hpp>

namespace hone::detail {
namespace {

Value value_at_depth(const Json& json, int depth)
{
    if (json.is_boolean())
        return json.get<bool>();
    if (json.is_number_unsigned() && json.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max())
        return json.get<double>();
    if (json.is_number_integer())
        return json.get<std::int64_t>();
    if (json.is_number())
        return json.get<double>();
    if (json.is_string())
        return json.get<std::string>();
    if (!json.is_array())
        throw InputError(std::string("expected a number, text or a list, not ") + json.type_name());
    if (depth > 32)
        throw InputError("lists are nested too deeply");
    Value::List items;
    for (const Json& item : json)
        items.push_back(value_at_depth(item, depth + 1));
    return items;
}

void require_object(const Json& json)
{
    if (!json.is_object())
        throw InputError(std::string("expected names with values, not ") + json.type_name());
}

}  // namespace

Json json_of(const Value& value)
{
    if (value.is_bool())
        return value.as_bool();
    if (value.is_int())
        return value.as_int();
    if (value.is_float())
        return value.as_float();
    if (value.is_text())
        return value.as_text();
    Json items = Json::array();
    for (const Value& item : value.as_list())
        items.push_back(json_of(item));
    return items;
}

Json json_of(const Named<Value>& values)
{
    Json object = Json::object();
    for (const auto& [name, value] : values)
        object[name] = json_of(value);
    return object;
}

Json json_of(const Metrics& metrics)
{
    Json object = Json::object();
    for (const auto& [name, value] : metrics)
        object[name] = std::isfinite(value) ? Json(value) : Json();
    return object;
}

Value value_from(const Json& json)
{
    return value_at_depth(json, 0);
}

Named<Value> values_from(const Json& object)
{
    require_object(object);
    Named<Value> values;
    for (const auto& item : object.items())
        values.set(item.key(), value_from(item.value()));
    return values;
}

Metrics metrics_from(const Json& object)
{
    require_object(object);
    Metrics metrics;
    for (const auto& item : object.items())
        if (item.value().is_number())
            metrics.set(item.key(), item.value().get<double>());
    return metrics;
}

std::string dump(const Json& json, int indent)
{
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hone::detail
