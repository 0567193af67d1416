#include "base/json.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

namespace hone::detail {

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

std::string dump(const Json& json, int indent)
{
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text)
{
    return Json::parse(dump(text));
}

}  // namespace hone::detail
