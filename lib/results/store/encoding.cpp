#include "results/store/encoding.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "plan/identity.hpp"

namespace hone::detail {
namespace {

void expect(bool holds, std::string_view what, const Json& json)
{
    if (!holds)
        throw InputError(fmt::format("expected {}, not this {}", what, json.type_name()));
}

Json encode_value(const Value& value)
{
    if (value.is_float() && !std::isfinite(value.as_float()))
        return {{"float", std::isnan(value.as_float()) ? "nan" : value.to_string()}};
    if (value.is_text() && valid_utf8(value.as_text()) != value.as_text())
        return {{"bytes", fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(value.as_text().begin(),
                                                                                     value.as_text().end()),
                                                          ""))}};
    if (!value.is_list())
        return json_of(value);
    Json items = Json::array();
    for (const Value& item : value.as_list())
        items.push_back(encode_value(item));
    return items;
}

Value decode_escaped(const Json& json)
{
    expect(json.size() == 1 && json.front().is_string(), "a value", json);
    const auto& text = json.front().get_ref<const std::string&>();
    if (json.contains("float")) {
        expect(text == "inf" || text == "-inf" || text == "nan", "inf, -inf or nan", json);
        return std::stod(text);
    }
    expect(json.contains("bytes") && text.size() % 2 == 0, "a value", json);
    std::string bytes;
    for (std::size_t i = 0; i < text.size(); i += 2) {
        unsigned char byte = 0;
        const char* end = text.data() + i + 2;
        expect(std::from_chars(text.data() + i, end, byte, 16).ptr == end, "hexadecimal digits", json);
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

Value decode_value(const Json& json, int depth = 0)
{
    if (json.is_object())
        return decode_escaped(json);
    if (json.is_boolean())
        return json.get<bool>();
    if (json.is_number_float() || (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX))
        return json.get<double>();
    if (json.is_number())
        return json.get<std::int64_t>();
    if (json.is_string())
        return json.get<std::string>();
    if (!json.is_array())
        throw InputError(fmt::format("expected a number, text or a list, not {}", json.type_name()));
    expect(depth < 256, "less nesting", json);
    Value::List items;
    for (const Json& item : json)
        items.push_back(decode_value(item, depth + 1));
    return items;
}

/// Calls `visit(name, field)` for each stored field of a Device or a const Device.
template <class AnyDevice, class Visit>
void for_each_field(AnyDevice& device, Visit visit)
{
    visit("name", device.name);
    visit("vendor", device.vendor);
    visit("type", device.type);
    visit("platform", device.platform);
    visit("driver", device.driver);
    visit("version", device.version);
    visit("extensions", device.extensions);
    visit("compute_units", device.compute_units);
    visit("clock_mhz", device.clock_mhz);
    visit("max_work_group_size", device.max_work_group_size);
    visit("max_work_item_sizes", device.max_work_item_sizes);
    visit("local_mem_size", device.local_mem_size);
    visit("global_mem_size", device.global_mem_size);
    visit("global_cache_size", device.global_cache_size);
    visit("max_alloc_size", device.max_alloc_size);
    visit("max_constant_size", device.max_constant_size);
    visit("timer_resolution_ns", device.timer_resolution_ns);
    visit("compute_capability", device.compute_capability);
    visit("has_double", device.has_double);
    visit("has_images", device.has_images);
    visit("shares_host_memory", device.shares_host_memory);
    visit("backend", device.backend);
}

using ItemSizes = decltype(Device::max_work_item_sizes);

}  // namespace

template <class T>
Json encode(const Named<T>& named)
{
    Json object = Json::object();
    for (const auto& [name, value] : named)
        object[name] = encode_value(value);
    return object;
}
template Json encode(const Named<Value>&);
template Json encode(const Metrics&);
template Json encode(const Named<std::string>&);

Json encode(const std::vector<std::string>& texts)
{
    return encode_value(Value::List(texts.begin(), texts.end()));
}

Json encode(const std::vector<Parameter>& parameters)
{
    Json object = Json::object();
    for (const Parameter& parameter : parameters)
        object[parameter.name] = encode_value(parameter.values);
    return object;
}

Json encode(const std::vector<Objective>& objectives)
{
    Json items = Json::array();
    for (const Objective& objective : objectives)
        items.push_back({{objective.maximize ? "maximize" : "minimize", encode_value(objective.name)}});
    return items;
}

Json encode(const std::vector<KernelShare>& kernels)
{
    Json items = Json::array();
    for (const auto& [name, launches, share] : kernels)
        items.push_back({{"name", name}, {"launches", launches}, {"share", six_digits(share)}});
    return items;
}

Json encode(const SpaceSize& space)
{
    return encode(
        Named<Value>{{"valid", space.valid}, {"total", space.total}, {"estimated", space.is_estimate}});
}

Json encode(const Device& device)
{
    Json object = Json::object();
    for_each_field(device, [&]<class Field>(const char* name, const Field& field) {
        if constexpr (std::is_same_v<Field, ItemSizes>)
            object[name] = encode_value(Value::List(field.begin(), field.end()));
        else
            object[name] = encode_value(field);
    });
    if (device.backend == Device().backend)
        object.erase("backend");
    return object;
}

std::string encode_as_text(const Configuration& config)
{
    std::string text = "{";
    for (const auto& [name, value] : config) {
        if (!value.is_int() || !is_identifier(name))
            return dump(encode(config));
        text.append(text.size() > 1 ? ",\"" : "\"")
            .append(name)
            .append("\":")
            .append(std::to_string(value.as_int()));
    }
    return text += '}';
}

template <class T>
void decode(const Json& json, Named<T>& named)
{
    expect(json.is_object(), "names with values", json);
    for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
        if constexpr (std::is_same_v<T, double>)
            named.set(name, decode_value(value).as_float());
        else if constexpr (std::is_same_v<T, std::string>)
            named.set(name, decode_value(value).as_text());
        else
            named.set(name, decode_value(value));
    }
}
template void decode(const Json&, Named<Value>&);
template void decode(const Json&, Metrics&);
template void decode(const Json&, Named<std::string>&);

void decode(const Json& json, std::vector<std::string>& texts)
{
    const Value list = decode_value(json);
    for (const Value& item : list.as_list())
        texts.push_back(item.as_text());
}

void decode(const Json& json, std::vector<double>& numbers)
{
    const Value list = decode_value(json);
    for (const Value& item : list.as_list())
        numbers.push_back(item.as_float());
}

void decode(const Json& json, std::vector<Parameter>& parameters)
{
    Named<Value> lists;
    decode(json, lists);
    for (const auto& [name, values] : lists)
        parameters.push_back({name, values.as_list()});
}

void decode(const Json& json, std::vector<Objective>& objectives)
{
    expect(json.is_array(), "a list of objectives", json);
    objectives.clear();
    for (const Json& item : json) {
        expect(item.size() == 1 && (item.contains("minimize") || item.contains("maximize")),
               "minimize or maximize", item);
        objectives.push_back({decode_value(item.front()).as_text(), item.contains("maximize")});
    }
}

void decode(const Json& json, std::vector<KernelShare>& kernels)
{
    expect(json.is_array(), "a list of kernels", json);
    for (const Json& item : json) {
        Named<Value> values;
        decode(item, values);
        kernels.push_back({values.at("name").as_text(),
                           static_cast<std::uint64_t>(values.at("launches").as_int()),
                           values.at("share").as_float()});
    }
}

void decode(const Json& json, SpaceSize& space)
{
    Named<Value> values;
    decode(json, values);
    space = {values.at("valid").as_float(), values.at("total").as_float(), values.at("estimated").as_bool()};
}

void decode(const Json& json, Device& device)
{
    Named<Value> values;
    decode(json, values);
    for_each_field(device, [&]<class Field>(const char* name, Field& field) {
        const Value* value = values.find(name);
        if (value == nullptr)
            return;
        if constexpr (std::is_same_v<Field, std::string>) {
            field = value->as_text();
        } else if constexpr (std::is_same_v<Field, ItemSizes>) {
            expect(value->as_list().size() == field.size(), "three work-item sizes", json);
            std::ranges::transform(value->as_list(), field.begin(), &Value::as_int);
        } else {
            field = static_cast<Field>(value->as_int());
        }
    });
}

// Keys are stored, so they are spelt out here, where no library's way of printing a number can change them.
std::string key_of(const Value& value)
{
    if (value.is_bool())
        return value.as_bool() ? "b1" : "b0";
    if (value.is_int())
        return 'i' + std::to_string(value.as_int());
    if (value.is_float())
        return std::isnan(value.as_float())
                   ? "fnan"
                   : fmt::format("f{:016x}", std::bit_cast<std::uint64_t>(value.as_float()));
    if (value.is_text())
        return fmt::format("t{}:{}", value.as_text().size(), value.as_text());
    std::string key = "[";
    for (const Value& item : value.as_list())
        key.append(key_of(item)).append(",");
    return key.append("]");
}

std::string key_of(const Named<Value>& values)
{
    std::vector<std::string> parts;
    parts.reserve(values.size());
    for (const auto& [name, value] : values)
        parts.push_back(std::move(
            std::to_string(name.size()).append(":").append(name).append("=").append(key_of(value))));
    std::ranges::sort(parts);
    return digest(join(parts, ","));
}

std::string problem_key(const ProblemInfo& info)
{
    Named<Value> identity;
    for (const auto& [part, text] : info.identity)
        identity.set(part, text);
    // Released databases hold these keys, so the device is spelled as its driver reports it.
    const Device& device = info.device;
    const Value reported = Value::List{device.name, device.vendor, device.type, device.compute_units};
    return digest(key_of(Value::List{info.name, key_of(identity), key_of(reported), device.driver}));
}

std::vector<std::string> changed_parts(const Named<std::string>& before, const Named<std::string>& after)
{
    std::vector<std::string> parts;
    for (const auto& [part, text] : after)
        if (!agree_on(before, after, part))
            parts.push_back(part);
    for (const auto& [part, text] : before)
        if (!after.contains(part) && !is_source_piece(part))
            parts.push_back(part);
    return parts;
}

double six_digits(double value)
{
    const std::string text = fmt::format("{:.6g}", value);
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

}  // namespace hone::detail
