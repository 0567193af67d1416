#include "campaign/by_value.hpp"

#include <algorithm>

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
    const std::size_t first = context.mark();
    TypeExpression type{context.expression(node, "a type")};
    context.keep_structural_since(first);
    return type;
}

std::string campaign_type_name(DataType type)
{
    // NumPy has taken some names of vectors for scalars.
    return parse_type(type.name()) == type ? type.name()
                                           : fmt::format("{}32x{}", DataType{type.scalar}.name(), type.lanes);
}

ByValue::Encoded ByValue::encode(const Configuration& values) const
{
    if (!is_struct()) {
        const DataType element = type.evaluate(values);
        const std::uint64_t count =
            shape.items.empty() ? 1 : element_count(shape.sizes(values, "a field's shape"));
        if (count * element.size_bytes() > max_by_value_bytes)
            fail_at(shape.location, "this is too large to pass by value; use a buffer");
        Encoded leaf{.bytes = follows_loop ? Bytes(count * element.size_bytes())
                                           : encode_elements(element, count, numbers, values),
                     .alignment = element.size_bytes(),
                     .fields = {{.type = element, .count = count}}};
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
        for (const Field& inner : part.fields)
            whole.fields.push_back({field.name + (inner.name.empty() ? "" : "." + inner.name),
                                    whole.bytes.size() + inner.offset, inner.type, inner.count});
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
    ByValue value{.name = given.name.text, .is_packed = given.is_packed};
    if (given.type.text == "struct") {
        for (const spec::Argument& field : given.fields)
            value.fields.push_back(read_by_value(field, context));
        if (value.fields.empty())
            fail_at(given.location, "a struct needs at least one field");
        return value;
    }
    value.type = read_type(given.type, context);
    const std::size_t first = context.mark();
    value.numbers =
        given.value ? read_value_numbers(*given.value, value.type, context) : ExpressionList{{Expression()}};
    value.variables = context.reads_since(first);
    value.follows_loop = context.loop_read_by(value.numbers) != nullptr;
    const std::size_t first_of_shape = context.mark();
    if (given.shape)
        value.shape = context.expressions(*given.shape, "a field's shape");
    context.keep_structural_since(first_of_shape);
    context.require_no_loop({{value.type.name}}, "a type");
    context.require_no_loop(value.shape, "a field's shape");
    return value;
}

}  // namespace hone::detail
