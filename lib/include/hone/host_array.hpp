#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "hone/export.hpp"

namespace hone {

/// The name that campaigns give the C++ type `T`.
template <class T>
[[nodiscard]] std::string type_name()
{
    if constexpr (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>) {
        return "complex" + std::to_string(8 * sizeof(T));
    } else {
        static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                      "give the type's name and the bytes instead");
        return (std::is_floating_point_v<T> ? "float"
                : std::is_signed_v<T>       ? "int"
                                            : "uint") +
               std::to_string(8 * sizeof(T));
    }
}

/// A copy of some values in host memory: an input, an expected output or a result.
class HONE_API HostArray {
public:
    HostArray() = default;

    /// `type` is spelt as in a campaign. Throws InputError if the bytes do not fill the shape.
    HostArray(std::string_view type, std::vector<std::uint64_t> shape, std::vector<std::byte> bytes);

    template <class T, std::size_t Count>
    HostArray(std::span<T, Count> values)
        : HostArray(type_name<std::remove_const_t<T>>(), {values.size()},
                    {std::as_bytes(values).begin(), std::as_bytes(values).end()})
    {
    }
    template <class T>
    HostArray(const std::vector<T>& values) : HostArray(std::span(values))
    {
    }

    /// NumPy's .npy format.
    [[nodiscard]] static HostArray load(const std::filesystem::path& path);
    void save(const std::filesystem::path& path) const;

    /// "float32", or "float32x4" for a vector of four.
    [[nodiscard]] const std::string& type() const { return type_; }
    [[nodiscard]] const std::vector<std::uint64_t>& shape() const { return shape_; }
    [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }

    /// All the values, flat. Throws InputError unless `T` is their scalar type, or complex of it for pairs.
    template <class T>
    [[nodiscard]] std::span<const T> as() const
    {
        require_type(type_name<T>());
        return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
    }
    template <class T>
    [[nodiscard]] std::span<T> as()
    {
        require_type(type_name<T>());
        return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
    }

private:
    void require_type(std::string_view wanted) const;

    std::string type_ = "float32";
    std::vector<std::uint64_t> shape_{0};
    std::vector<std::byte> bytes_;
};

}  // namespace hone
