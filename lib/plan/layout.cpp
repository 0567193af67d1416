#include "plan/layout.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "base/hash.hpp"

namespace hone::detail {
namespace {

/// With lanes as a last dimension, and without sides of 1.
Shape scalar_shape(Shape shape, int lanes)
{
    shape.push_back(lanes);
    std::erase(shape, 1);
    return shape;
}

/// Copies vectors of three between places that are `from_step` and `to_step` scalars apart.
void copy_triples(const Array& from, std::size_t from_step, Array& to, std::size_t to_step)
{
    const std::size_t size = size_bytes(from.type.scalar);
    for (std::size_t i = 0; i < from.scalar_count() / from_step; ++i)
        std::memcpy(&to.bytes[i * to_step * size], &from.bytes[i * from_step * size], 3 * size);
}

}  // namespace

Array flattened(Array array)
{
    const Shape shape{element_count(array.shape) * array.type.lanes};
    if (array.type.lanes != 3)
        return {{array.type.scalar}, shape, std::move(array.bytes)};
    Array flat = Array::zeros({array.type.scalar}, shape);
    copy_triples(array, 4, flat, 3);
    return flat;
}

Array reshaped(Array array, const Layout& layout)
{
    if (array.bytes.size() != element_count(array.shape) * array.type.size_bytes())
        throw InputError("the array's bytes do not match its own shape");
    const Shape given = scalar_shape(array.shape, array.type.lanes);
    const Shape wanted = scalar_shape(layout.shape, layout.type.lanes);
    // A flat array suits any shape, but 4 x 3 for 3 x 4 is a mistake.
    if (element_count(given) != layout.scalar_count() || (given.size() == wanted.size() && given != wanted))
        throw InputError(fmt::format("it holds {}, and the argument is {}",
                                     describe_layout(array.type, array.shape),
                                     describe_layout(layout.type, layout.shape)));
    const DataType type{array.type.scalar, layout.type.lanes};
    Array flat = flattened(std::move(array));
    if (type.lanes != 3)
        return {type, layout.shape, std::move(flat.bytes)};
    Array padded = Array::zeros(type, layout.shape);
    copy_triples(flat, 3, padded, 4);
    return padded;
}

Array narrowed(Array array, Scalar scalar)
{
    if (array.type.scalar == scalar)
        return array;
    const bool is_integer = !is_float(array.type.scalar) && array.type.scalar != Scalar::u64;
    const Array exact = array.converted(is_integer ? Scalar::i64 : Scalar::f64);
    for (std::size_t i = 0; i < exact.scalar_count(); ++i) {
        const Value value = is_integer ? Value(exact.as<std::int64_t>()[i]) : Value(exact.as<double>()[i]);
        if (!holds_number(scalar, value))
            throw InputError(fmt::format("its value {} at index {} does not fit the type {}",
                                         value.to_string(), i, DataType{scalar}.name()));
    }
    return array.converted(scalar);
}

std::string describe_layout(DataType type, const Shape& shape)
{
    return type.name() + Value(Value::List(shape.begin(), shape.end())).to_string();
}

std::string digest_of(const Array& array)
{
    return array.type.name() + ":" + digest(array.bytes);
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

void encode_number(Scalar scalar, const Value& number, const Expression& origin, std::byte* place)
{
    const auto store = [&](auto converted) { std::memcpy(place, &converted, sizeof converted); };
    if (const auto large = number.is_text() ? large_ulong(number.as_text()) : std::nullopt;
        large && scalar == Scalar::u64)
        return store(*large);
    const double real = number_from(number, origin, "a value");
    if (!holds_number(scalar, number))
        fail_at(origin.location(),
                fmt::format("{} does not fit the type {}", number.to_string(), DataType{scalar}.name()));
    // A double would lose the last digits of a long.
    with_scalar(scalar, [&]<class T>(T) {
        store(number.is_int() ? convert_scalar<T>(number.as_int()) : convert_scalar<T>(real));
    });
}

void require_number_count(std::size_t given, std::size_t wanted, const Location& where)
{
    if (given != 1 && given != wanted)
        fail_at(where, fmt::format("this needs {} number{}, not {}", wanted,
                                   wanted == 1 ? "" : "s, or one for all", given));
}

Bytes encode_elements(DataType type, std::uint64_t count, const ExpressionList& numbers,
                      const Configuration& values)
{
    const auto given = numbers.evaluate(values);
    const std::size_t wanted = count * type.lanes;
    require_number_count(given.size(), wanted, numbers.location);
    Bytes bytes(count * type.size_bytes());
    for (std::size_t i = 0; i < wanted; ++i) {
        const auto& [number, origin] = given[i % given.size()];
        const std::size_t place = i / type.lanes * type.stored_lanes() + i % type.lanes;
        encode_number(type.scalar, number, *origin, &bytes[place * size_bytes(type.scalar)]);
    }
    return bytes;
}

}  // namespace hone::detail
