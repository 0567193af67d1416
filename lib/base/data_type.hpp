#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

enum class Scalar : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64 };

/// An OpenCL C scalar or vector type. A complex number is a vector of two.
struct DataType {
    Scalar scalar = Scalar::f32;
    int lanes = 1;  ///< 1, 2, 3, 4, 8 or 16

    /// A vector of three takes the room of four.
    [[nodiscard]] int stored_lanes() const { return lanes == 3 ? 4 : lanes; }
    [[nodiscard]] std::size_t size_bytes() const;
    /// OpenCL C's name: "float4".
    [[nodiscard]] std::string name() const;

    bool operator==(const DataType&) const = default;
};

[[nodiscard]] std::size_t size_bytes(Scalar scalar);
[[nodiscard]] inline bool is_float(Scalar scalar)
{
    return scalar >= Scalar::f16;
}

/// Reads OpenCL C's names ("uint", "unsigned int", "half8") and NumPy's ("float32", "complex64").
[[nodiscard]] std::optional<DataType> parse_type(std::string_view name);

/// Reads OpenCL C's names alone, where "int8" is a vector.
[[nodiscard]] std::optional<DataType> parse_opencl_type(std::string_view name);

/// The spellings to suggest for one that is unknown.
[[nodiscard]] std::vector<std::string> type_names();

/// IEEE binary16.
struct Half {
    std::uint16_t bits = 0;

    Half() = default;
    /// Rounds to nearest, ties to even.
    explicit Half(double value);
    explicit operator double() const;
};

/// Calls `action` with a zero of the C++ type that holds `scalar`.
template <class Action>
decltype(auto) with_scalar(Scalar scalar, Action&& action)
{
    switch (scalar) {
    case Scalar::i8: return action(std::int8_t{});
    case Scalar::u8: return action(std::uint8_t{});
    case Scalar::i16: return action(std::int16_t{});
    case Scalar::u16: return action(std::uint16_t{});
    case Scalar::i32: return action(std::int32_t{});
    case Scalar::u32: return action(std::uint32_t{});
    case Scalar::i64: return action(std::int64_t{});
    case Scalar::u64: return action(std::uint64_t{});
    case Scalar::f16: return action(Half{});
    case Scalar::f32: return action(float{});
    case Scalar::f64: break;
    }
    return action(double{});
}

}  // namespace hone::detail
