#include "campaign/by_value.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/rounding.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

/// Devices take about 4 KiB of arguments in all.
constexpr std::uint64_t max_by_value_bytes = 1 << 16;

[[noreturn]] void fail_for_type(const Location& where, const std::string& name,
                                std::vector<std::string> known)
{
    std::ranges::copy(type_names(), std::back_inserter(known));
    std::string advice = did_you_mean(name, known);
    if (name.starts_with("image"))
        advice =
            "; an image is {type: image2d, element: float4, shape: [height, width]}, or image1d or image3d";
    else if (contains(name, "*"))
        advice = "; a buffer has the type of its elements, and a 'shape'";
    else if (name == "single")
        advice = "; did you mean 'float'?";
    fail_at(where, fmt::format("unknown type '{}'{}", name, advice));
}

/// A ulong that is too large for an expression. It is kept as text.
std::optional<std::uint64_t> large_ulong(std::string_view text)
{
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    text.remove_prefix(is_hex ? 2 : 0);
    std::uint64_t number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, is_hex ? 16 : 10);
    const bool is_large = error == std::errc{} && end == text.data() + text.size() && number > INT64_MAX;
    return is_large ? std::optional(number) : std::nullopt;
}

ExpressionList read_value_numbers(Term node, const TypeExpression& type, Context& context)
{
    const auto quote_if_large = [](Term& item) {
        if (const auto number = large_ulong(item.text))
            item.text = fmt::format("'{}'", *number);
    };
    if (type.fixed && type.fixed->scalar == Scalar::u64) {
        quote_if_large(node);
        std::ranges::for_each(node.items, quote_if_large);
    }
    return context.expressions(node, "a value");
}

}  // namespace

DataType TypeExpression::evaluate(const Configuration& values) const
{
    if (fixed)
        return *fixed;
    const std::string text = name.evaluate(values).to_string();
    const std::optional<DataType> type = parse_type(text);
    if (!type)
        fail_for_type(name.location(), text, {});
    return *type;
}

std::vector<DataType> TypeExpression::choices(const std::vector<Parameter>& parameters) const
{
    std::vector<Configuration> cases;
    if (!for_each_combination({{name}}, parameters, [&](const auto& values) { cases.push_back(values); }))
        fail_at(name.location(), "this type depends on too many parameters");
    std::vector<DataType> types;
    for (const Configuration& values : cases)
        if (const DataType type = evaluate(values); std::ranges::find(types, type) == types.end())
            types.push_back(type);
    return types;
}

TypeExpression read_type(const Text& node, Context& context)
{
    const std::string name(trim(node.text));
    if (const std::optional<DataType> type = parse_type(name))
        return {Expression(name, node.location()), type};
    if ((is_identifier(name) && context.scope.find(name) == nullptr) || name.ends_with('*')) {
        std::vector<std::string> known = context.scope.names();
        known.insert(known.end(), {"sampler", "struct"});
        fail_for_type(node.location(), name, known);
    }
    return {context.expression(node, "a type")};
}

std::string campaign_type_name(DataType type)
{
    // NumPy has taken some names of vectors for scalars.
    return parse_type(type.name()) == type ? type.name()
                                           : fmt::format("{}32x{}", DataType{type.scalar}.name(), type.lanes);
}

bool holds_number(Scalar scalar, const Value& number)
{
    const double real = number.as_float();
    return with_scalar(scalar, [&]<class T>(T) {
        if constexpr (std::is_integral_v<T>) {
            if (!number.is_float())
                return std::in_range<T>(number.as_int());
            return real == std::trunc(real) && real >= static_cast<double>(std::numeric_limits<T>::min()) &&
                   real < std::ldexp(1.0, std::numeric_limits<T>::digits);
        } else {
            return !std::isfinite(real) || std::isfinite(static_cast<double>(convert_scalar<T>(real)));
        }
    });
}

Bytes encode_elements(DataType type, std::uint64_t count, const ExpressionList& numbers,
                      const Configuration& values)
{
    const auto given = numbers.evaluate(values);
    const std::size_t wanted = count * type.lanes;
    if (given.size() != 1 && given.size() != wanted)
        fail_at(numbers.location, fmt::format("this needs {} number{}, not {}", wanted,
                                              wanted == 1 ? "" : "s, or one for all", given.size()));
    Array array = Array::zeros(type, {count});
    for (std::size_t i = 0; i < wanted; ++i) {
        const auto& [number, origin] = given[i % given.size()];
        const std::size_t place = i / type.lanes * type.stored_lanes() + i % type.lanes;
        if (const auto large = number.is_text() ? large_ulong(number.as_text()) : std::nullopt;
            large && type.scalar == Scalar::u64) {
            array.as<std::uint64_t>()[place] = *large;
            continue;
        }
        const double real = number_from(number, *origin, "a value");
        if (!holds_number(type.scalar, number))
            fail_at(origin->location(), fmt::format("{} does not fit the type {}", number.to_string(),
                                                    DataType{type.scalar}.name()));
        // A double would lose the last digits of a long.
        if (number.is_int() && size_bytes(type.scalar) == 8 && !is_float(type.scalar))
            array.as<std::int64_t>()[place] = number.as_int();
        else
            array.set(place, real);
    }
    return std::move(array.bytes);
}

ByValue::Encoded ByValue::encode(const Configuration& values) const
{
    if (!is_struct()) {
        const DataType element = type.evaluate(values);
        const std::uint64_t count =
            shape.items.empty() ? 1 : element_count(shape.sizes(values, "a field's shape"));
        if (count * element.size_bytes() > max_by_value_bytes)
            fail_at(shape.location, "this is too large to pass by value; use a buffer");
        Encoded leaf{encode_elements(element, count, numbers, values), element.size_bytes()};
        for (std::size_t offset = 0; offset < leaf.bytes.size(); offset += size_bytes(element.scalar))
            if (offset % element.size_bytes() < element.lanes * size_bytes(element.scalar))
                leaf.places.push_back({this, offset, element.scalar});
        return leaf;
    }
    Encoded whole;
    for (const ByValue& field : fields) {
        const Encoded part = field.encode(values);
        const std::size_t alignment = is_packed ? 1 : part.alignment;
        whole.bytes.resize(round_up(whole.bytes.size(), alignment));
        for (const Place& place : part.places)
            whole.places.push_back({place.field, whole.bytes.size() + place.offset, place.scalar});
        whole.bytes.insert(whole.bytes.end(), part.bytes.begin(), part.bytes.end());
        whole.alignment = std::max(whole.alignment, alignment);
    }
    whole.bytes.resize(round_up(whole.bytes.size(), whole.alignment));
    return whole;
}

ExpressionList ByValue::expressions() const
{
    ExpressionList all = numbers;
    std::ranges::copy(shape.items, std::back_inserter(all.items));
    for (const ByValue& field : fields) {
        std::ranges::copy(field.expressions().items, std::back_inserter(all.items));
        all.items.push_back(field.type.name);
    }
    return all;
}

std::string ByValue::canonical() const
{
    if (!is_struct())
        return type.canonical() + shape.canonical() + numbers.canonical();
    std::string text = is_packed ? "packed{" : "struct{";
    for (const ByValue& field : fields)
        text += field.canonical() + ";";
    return text + "}";
}

ByValue read_by_value(const spec::Argument& given, Context& context)
{
    ByValue value{.is_packed = given.is_packed};
    if (given.type.text == "struct") {
        for (const spec::Argument& field : given.fields)
            value.fields.push_back(read_by_value(field, context));
        if (value.fields.empty())
            fail_at(given.location, "a struct needs at least one field");
        return value;
    }
    value.type = read_type(given.type, context);
    const std::size_t first = context.mark();
    value.numbers = read_value_numbers(given.value.value(), value.type, context);
    value.variables = context.reads_since(first);
    if (given.shape)
        value.shape = context.expressions(*given.shape, "a field's shape");
    return value;
}

}  // namespace hone::detail
