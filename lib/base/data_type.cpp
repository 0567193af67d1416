#include "base/data_type.hpp"

#include <array>
#include <cmath>
#include <limits>

namespace hone::detail {
namespace {

struct Spelling {
    std::string_view opencl;
    std::string_view numpy;
};

/// In the order of Scalar.
constexpr std::array<Spelling, 11> spellings{{
    {"char", "int8"},
    {"uchar", "uint8"},
    {"short", "int16"},
    {"ushort", "uint16"},
    {"int", "int32"},
    {"uint", "uint32"},
    {"long", "int64"},
    {"ulong", "uint64"},
    {"half", "float16"},
    {"float", "float32"},
    {"double", "float64"},
}};

constexpr std::array lane_counts{1, 2, 3, 4, 8, 16};

}  // namespace

std::size_t size_bytes(Scalar scalar)
{
    return with_scalar(scalar, [](auto zero) { return sizeof zero; });
}

std::size_t DataType::size_bytes() const
{
    return detail::size_bytes(scalar) * stored_lanes();
}

std::string DataType::name() const
{
    return std::string(spellings[static_cast<std::size_t>(scalar)].opencl) +
           (lanes > 1 ? std::to_string(lanes) : "");
}

std::optional<DataType> parse_type(std::string_view name)
{
    if (name == "complex64" || name == "complex128")
        return DataType{name == "complex64" ? Scalar::f32 : Scalar::f64, 2};
    // int8, int16, uint8, uint16 and float16 are in both vocabularies. NumPy's scalars win, and OpenCL's
    // vectors are then written int32x8, float32x16 and so on.
    for (std::size_t i = 0; i < spellings.size(); ++i)
        if (name == spellings[i].numpy)
            return DataType{static_cast<Scalar>(i)};
    for (std::size_t i = 0; i < spellings.size(); ++i)
        for (const int lanes : lane_counts)
            if (name == std::string(spellings[i].numpy) + "x" + std::to_string(lanes))
                return DataType{static_cast<Scalar>(i), lanes};
    return parse_opencl_type(name);
}

std::optional<DataType> parse_opencl_type(std::string_view name)
{
    if (name == "unsigned")
        return DataType{Scalar::u32};
    if (name.starts_with("unsigned "))
        return parse_opencl_type("u" + std::string(name.substr(9)));
    for (std::size_t i = 0; i < spellings.size(); ++i)
        for (const int lanes : lane_counts)
            if (const DataType type{static_cast<Scalar>(i), lanes}; name == type.name())
                return type;
    return std::nullopt;
}

std::vector<std::string> type_names()
{
    std::vector<std::string> names{"complex64", "complex128"};
    for (const auto& [opencl, numpy] : spellings) {
        names.emplace_back(opencl);
        names.emplace_back(numpy);
    }
    return names;
}

Half::Half(double value)
{
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const double size = std::abs(value);
    int magnitude = 0x7e00;
    if (size >= 65520) {
        magnitude = 0x7c00;
    } else if (!std::isnan(size)) {
        // Counted in last places, a fraction that rounds up to 2048 carries into the exponent by itself.
        const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
        magnitude =
            (exponent + 14) * 1024 + static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
    }
    bits = static_cast<std::uint16_t>(sign | magnitude);
}

Half::operator double() const
{
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double size = fraction * 0x1p-24;
    if (exponent == 31)
        size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
    else if (exponent > 0)
        size = (1024 + fraction) * 0x1p-25 * (1U << exponent);
    return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace hone::detail
