#include "plan/fill.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "base/vector_of.hpp"

namespace hone::detail {
namespace {

const std::string& word_of(Fill::Kind kind)
{
    return fill_words()[static_cast<std::size_t>(kind)];
}

/// The two numbers of a fill that takes two, once they are known to suit it.
std::pair<Value, Value> checked_pair(const Fill& fill, const Layout& layout)
{
    using Kind = Fill::Kind;
    const auto fail = [&](std::string_view cause) {
        fail_at(fill.operands.location, fmt::format("{} {}", word_of(fill.kind), cause));
    };
    const auto given = fill.operands.evaluate({});
    if (given.size() != 2)
        fail(fill.kind == Kind::normal   ? "takes [mean, deviation]"
             : fill.kind == Kind::linear ? "takes [start, step]"
                                         : "takes [low, high]");
    const Value& left = given[0].first;
    const Value& right = given[1].first;
    const double first = number_from(left, *given[0].second, "this");
    const double second = number_from(right, *given[1].second, "this");
    if (!std::isfinite(second - first))
        fail("takes finite numbers");

    const Scalar scalar = layout.type.scalar;
    if (!is_float(scalar) && (fill.kind == Kind::uniform || fill.kind == Kind::normal))
        fail(fmt::format("gives fractions, which the type {} lacks; use integers: [low, high]",
                         layout.type.name()));
    if (fill.kind == Kind::normal ? second < 0 : fill.kind == Kind::uniform && second < first)
        fail(fill.kind == Kind::normal ? "cannot have a negative deviation" : "takes the lower end first");

    Value last = fill.kind == Kind::normal ? left : right;
    if (fill.kind == Kind::linear)
        last = first + second * static_cast<double>(layout.scalar_count() - 1);
    if (fill.kind == Kind::integers) {
        if (!holds_number(Scalar::i64, left) || !holds_number(Scalar::i64, right) ||
            left.as_int() >= right.as_int())
            fail("takes whole numbers, from low up to but not including high");
        last = right.as_int() - 1;
    }
    for (const Value& end : {left, last})
        if (!holds_number(scalar, end))
            fail(fmt::format("reaches {}, which does not fit the type {}", end.to_string(),
                             layout.type.name()));
    return {left, right};
}

template <class Next>
void generate_scalars(Array& array, Next next)
{
    with_scalar(array.type.scalar, [&]<class T>(T) {
        for (T& scalar : array.as<T>())
            scalar = convert_scalar<T>(next());
    });
}

void generate_from_pair(Array& flat, Fill::Kind kind, const std::pair<Value, Value>& pair, Random random)
{
    const double first = pair.first.as_float();
    const double second = pair.second.as_float();
    if (kind == Fill::Kind::uniform) {
        generate_scalars(flat, [=]() mutable { return random.uniform(first, second); });
    } else if (kind == Fill::Kind::normal) {
        generate_scalars(flat, [=]() mutable { return first + second * random.normal(); });
    } else if (kind == Fill::Kind::linear) {
        generate_scalars(flat, [=, index = 0.0]() mutable { return first + second * index++; });
    } else {
        const auto low = static_cast<std::uint64_t>(pair.first.as_int());
        const std::uint64_t count = static_cast<std::uint64_t>(pair.second.as_int()) - low;
        generate_scalars(flat,
                         [=]() mutable { return static_cast<std::int64_t>(low + random.below(count)); });
    }
}

/// Each matrix of the last two dimensions. In a vector, as in a complex number, the first lane is 1.
void set_diagonals(Array& array)
{
    const std::uint64_t columns = array.shape.back();
    const std::uint64_t rows = array.shape[array.shape.size() - 2];
    for (std::uint64_t row = 0; row < element_count(array.shape) / columns; ++row)
        if (row % rows < columns)
            array.set((row * columns + row % rows) * array.type.stored_lanes(), 1);
}

/// Calls `action` with the arrays that the fill's expression reads, which are copied only if they must be.
template <class Action>
void with_readable(const Fill& fill, const Named<Array>& buffers, Action action)
{
    const std::vector<std::string>& names = fill.operands.items[0].arrays();
    const auto is_plain = [&](const auto& name) {
        return buffers.contains(name) && buffers.at(name).type.lanes != 3;
    };
    if (std::ranges::all_of(names, is_plain))
        return action(buffers);
    action(readable_arrays(names, buffers, fill.structs));
}

Layout layout_of(const Field& field, const Layout& structs)
{
    return {field.type, field_shape(structs.shape, field)};
}

}  // namespace

const std::vector<std::string>& fill_words()
{
    static const std::vector<std::string> words{"constant", "uniform",  "normal",     "integers",
                                                "linear",   "identity", "expression", "file"};
    return words;
}

bool Fill::is_random() const
{
    return (kind >= Kind::uniform && kind <= Kind::integers) || std::ranges::any_of(parts, &Fill::is_random);
}

bool Fill::is_wholly_random() const
{
    return is_random() && std::ranges::all_of(parts, &Fill::is_random);
}

ExpressionList Fill::expressions() const
{
    ExpressionList all = operands;
    for (const Fill& part : parts)
        std::ranges::copy(part.operands.items, std::back_inserter(all.items));
    return all;
}

std::vector<std::string> Fill::arrays() const
{
    std::vector<std::string> names;
    if (!start.empty())
        names.push_back(start);
    for (const Expression& expression : expressions().items)
        std::ranges::transform(expression.arrays(), std::back_inserter(names), buffer_behind);
    return names;
}

void Fill::check(const Layout& layout, const Named<Array>& inputs) const
{
    if (!parts.empty()) {
        for (std::size_t i = 0; i < parts.size(); ++i)
            parts[i].check(layout_of(fields[i], layout), inputs);
    } else if (kind == Kind::constant) {
        (void)encode_elements(layout.type, 1, operands, {});
    } else if (kind == Kind::identity) {
        if (layout.shape.size() < 2)
            fail_at(location, "identity needs a shape of two or more dimensions");
    } else if (kind == Kind::expression) {
        const IeeeArithmetic ieee;
        with_readable(*this, inputs, [&](const Named<Array>& read) {
            const Expression expression = operands.items[0].folded_with(read);
            for (const std::uint64_t index : {std::uint64_t{0}, layout.scalar_count() - 1})
                (void)number_from(expression.evaluate({{"i", index}}, read), expression, "an element");
        });
    } else if (kind != Kind::file) {
        (void)checked_pair(*this, layout);
    }
}

Array Fill::make(const Layout& layout, Random random, const Named<Array>& inputs) const
{
    if (kind == Kind::file)
        return *data;
    const std::uint64_t size = element_count(layout.shape) * layout.type.size_bytes();
    if (size > (64 << 20) && size > available_memory_bytes())
        fail_at(location, fmt::format("this array takes {}, and the host has {} free",
                                      format_bytes(static_cast<double>(size)),
                                      format_bytes(static_cast<double>(available_memory_bytes()))));

    if (!parts.empty()) {
        Array array = start.empty() ? Array::zeros(layout.type, layout.shape) : inputs.at(start);
        const std::uint64_t seed = random.next();
        for (std::size_t i = 0; i < parts.size(); ++i)
            set_field(array, fields[i],
                      parts[i].make(layout_of(fields[i], layout), random_for(seed, fields[i].name), inputs));
        return array;
    }
    if (kind == Kind::constant || kind == Kind::identity) {
        Array array = Array::zeros(layout.type, layout.shape);
        if (kind == Kind::identity) {
            set_diagonals(array);
            return array;
        }
        const Bytes element = encode_elements(layout.type, 1, operands, {});
        for (auto next = array.bytes.begin(); next != array.bytes.end();)
            next = std::ranges::copy(element, next).out;
        return array;
    }
    Array flat = Array::zeros({layout.type.scalar}, {layout.scalar_count()});
    if (kind == Kind::expression)
        with_readable(*this, inputs,
                      [&](const Named<Array>& read) { operands.items[0].evaluate_each(flat, "i", read); });
    else
        generate_from_pair(flat, kind, checked_pair(*this, layout), random);
    return reshaped(std::move(flat), layout);
}

std::string Fill::canonical() const
{
    std::string text;
    for (std::size_t i = 0; i < parts.size(); ++i)
        text += fmt::format("{}={};", fields[i].name, parts[i].canonical());
    if (!parts.empty())
        return text;
    return kind == Kind::file ? digest_of(*data) : word_of(kind) + operands.canonical();
}

Fill fill_of(const OwnInput& input)
{
    std::vector<Fill> parts = vector_of(input.fills, [](const OwnInput::Part& part) {
        Fill fill{.kind = part.kind, .operands = bind_all(part.operands)};
        fill.location = fill.operands.location;
        if (part.kind == FillKind::expression)
            fill.structs = part.operands.at(0).buffers;
        return fill;
    });
    const Fields& fields = input.argument.fields;
    return fields.empty() ? parts.at(0) : Fill{.fields = fields, .parts = std::move(parts)};
}

Random random_for(std::uint64_t seed, const std::string& argument)
{
    return {seed, hash_text(argument)};
}

}  // namespace hone::detail
