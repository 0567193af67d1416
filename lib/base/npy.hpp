#pragma once

#include <string>
#include <string_view>

#include "base/array.hpp"

namespace hone::detail {

/// Whether the bytes start as a .npy file does.
[[nodiscard]] bool is_npy(std::string_view bytes);

/// Reads NumPy's format, versions 1 to 3, in either byte order and in C or Fortran order. A complex number
/// becomes a vector of two, and a boolean a uchar. Throws InputError with the cause, but no file name.
[[nodiscard]] Array parse_npy(std::string_view bytes);

/// Vectors of two floats or doubles are written as complex numbers. The lanes of other vectors become a last
/// dimension, without the padding of a vector of three.
[[nodiscard]] std::string format_npy(const Array& array);

}  // namespace hone::detail
