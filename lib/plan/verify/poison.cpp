#include "plan/verify/poison.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/random.hpp"

namespace hone::detail {
namespace {

template <class T>
Bytes bytes_of(T value)
{
    Bytes bytes(sizeof value);
    std::memcpy(bytes.data(), &value, sizeof value);
    return bytes;
}

template <class ScalarFor>
Bytes struct_pattern(const Argument& argument, const ScalarFor& scalar_for)
{
    Bytes pattern(argument.element_bytes());
    for (const Field& field : argument.fields)
        std::ranges::copy(repeated(scalar_for(field), field.count * field.type.size_bytes()),
                          &pattern[field.offset]);
    return pattern;
}

}  // namespace

Bytes poison_scalar(Scalar scalar, Poison kind)
{
    const bool is_nan = kind == Poison::nan;
    const double sign = kind == Poison::low ? -1 : 1;
    switch (scalar) {
    case Scalar::f16: return is_nan ? bytes_of<std::uint16_t>(0x7ead) : bytes_of(Half(sign * 60928));
    case Scalar::f32:
        return is_nan ? bytes_of<std::uint32_t>(0x7fdeadbe) : bytes_of(static_cast<float>(sign * 1.2345e37));
    case Scalar::f64:
        return is_nan ? bytes_of<std::uint64_t>(0x7ffdeadbeefdead5) : bytes_of(sign * 1.2345e300);
    default: return Bytes(size_bytes(scalar), std::byte(is_nan ? 0xa5 : kind == Poison::high ? 0x6b : 0));
    }
}

bool resembles_poison(Scalar scalar, double value)
{
    const auto value_of = [&](Poison kind) {
        return Array{{scalar}, {1}, poison_scalar(scalar, kind)}.get(0);
    };
    if (is_float(scalar))
        return std::isnan(value) || (std::isfinite(value) && std::abs(value) >= value_of(Poison::high));
    // A narrow integer is near a poison too often by chance.
    const double reach = size_bytes(scalar) < 4 ? 0 : 1e-3;
    return std::ranges::any_of(std::array{Poison::nan, Poison::high}, [&](Poison kind) {
        return std::abs(value - value_of(kind)) <= reach * std::abs(value);
    });
}

Bytes plausible_scalar(Scalar scalar, const Array* expected)
{
    double value = 0;
    const std::size_t count = expected != nullptr ? expected->scalar_count() : 0;
    for (std::size_t i = count / 2; i < count && !std::isnormal(value); ++i)
        value = expected->get(i);
    Array one = Array::zeros({scalar}, {1});
    one.set(0, !std::isnormal(value) ? 1 : is_float(scalar) || std::abs(value) > 1 ? 0.75 * value : 2);
    return std::move(one.bytes);
}

Bytes poison_pattern(const Argument& argument, Poison kind)
{
    if (argument.fields.empty())
        return poison_scalar(argument.type.scalar, kind);
    return struct_pattern(argument,
                          [&](const Field& field) { return poison_scalar(field.type.scalar, kind); });
}

Bytes plausible_pattern(const Argument& argument, const Array* expected)
{
    if (argument.fields.empty())
        return plausible_scalar(argument.type.scalar, expected);
    return struct_pattern(argument, [&](const Field& field) {
        const Array values = expected != nullptr ? field_of(*expected, field) : Array{};
        return plausible_scalar(field.type.scalar, &values);
    });
}

Bytes guard_pattern(Scalar scalar, std::size_t size_bytes, std::uint64_t seed)
{
    Array guard = Array::zeros({scalar}, {size_bytes / detail::size_bytes(scalar)});
    Random random(seed);
    for (std::size_t i = 0; i < guard.scalar_count(); ++i)
        guard.set(i, random.uniform(37, 127));
    return std::move(guard.bytes);
}

Bytes repeated(const Bytes& pattern, std::size_t size_bytes)
{
    Bytes bytes(size_bytes);
    for (auto place = bytes.begin(); place != bytes.end();)
        place = std::copy(pattern.begin(), pattern.end(), place);
    return bytes;
}

}  // namespace hone::detail
