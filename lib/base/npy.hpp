#pragma once

#include <string>
#include <string_view>

#include "base/array.hpp"
#include "hone/named.hpp"

namespace hone::detail {

/// Whether the bytes start as a .npy file does.
[[nodiscard]] bool is_npy(std::string_view bytes);

/// Reads NumPy's format, versions 1 to 3, in either byte order and in C or Fortran order. A complex number
/// becomes a vector of two, and a boolean a uchar. Throws InputError with the cause, but no file name.
[[nodiscard]] Array parse_npy(std::string_view bytes);

/// The same for a structured array: each of its fields, as "x" or "inner.x".
[[nodiscard]] Named<Array> parse_npy_records(std::string_view bytes);

struct NpyOutline {
    Shape shape;
    int lanes = 1;  ///< 2 for complex numbers
    bool has_records = false;
};

/// What a header says. `start` need not go past the file's first `npy_header_bytes`.
[[nodiscard]] NpyOutline npy_outline(std::string_view start);
inline constexpr std::size_t npy_header_bytes = (1 << 16) + 16;

/// Vectors of two floats or doubles are written as complex numbers. The lanes of other vectors become a last
/// dimension, without the padding of a vector of three.
[[nodiscard]] std::string format_npy(const Array& array);

}  // namespace hone::detail
