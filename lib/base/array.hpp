#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "base/data_type.hpp"

namespace hone::detail {

using Bytes = std::vector<std::byte>;

/// Row-major: the last dimension is the fastest.
using Shape = std::vector<std::uint64_t>;

/// Elements in a shape. Throws InputError past 2^56, so that a size in bytes cannot overflow.
[[nodiscard]] std::uint64_t element_count(const Shape& shape);

/// Values in host memory, laid out as the device sees them.
struct Array {
    DataType type;
    Shape shape;
    Bytes bytes;

    [[nodiscard]] static Array zeros(DataType type, Shape shape);

    /// Scalars stored, counting each lane of a vector and the padding of a vector of three.
    [[nodiscard]] std::size_t scalar_count() const { return bytes.size() / size_bytes(type.scalar); }

    template <class T>
    [[nodiscard]] std::span<T> as()
    {
        return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
    }
    template <class T>
    [[nodiscard]] std::span<const T> as() const
    {
        return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
    }

    /// One scalar, whatever the type. Loops over large arrays should use `with_scalar` and `as`.
    [[nodiscard]] double get(std::size_t scalar_index) const;
    void set(std::size_t scalar_index, double value);

    /// The same values with another scalar type.
    [[nodiscard]] Array converted(Scalar scalar) const;
};

/// Converts as C does, except that a float saturates on its way to an integer and NaN becomes 0.
template <class To, class From>
[[nodiscard]] To convert_scalar(From value)
{
    if constexpr (std::is_same_v<To, From>) {
        return value;
    } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
        return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): it is a number
    } else if constexpr (std::is_integral_v<To>) {
        const auto real = static_cast<double>(value);
        if (real >= static_cast<double>(std::numeric_limits<To>::max()))
            return std::numeric_limits<To>::max();
        if (real <= static_cast<double>(std::numeric_limits<To>::min()))
            return std::numeric_limits<To>::min();
        return std::isnan(real) ? To{0} : static_cast<To>(real);
    } else {
        return static_cast<To>(static_cast<double>(value));
    }
}

}  // namespace hone::detail
