#pragma once

#include <cstdint>

namespace hone {

/// What a buffer holds, for the built-in routines.
enum class ElementType : std::uint8_t { float16, float32, float64, int8, int32, complex64, complex128 };

}  // namespace hone
