#pragma once

#include <cstdint>

#include "plan/plan.hpp"

namespace hone::detail {

enum class Poison : std::uint8_t {
    nan,   ///< spreads through arithmetic, so `y += x` shows
    high,  ///< wins a `max`, which ignores a NaN
    low,   ///< wins a `min`; zero for integers, so finding it afterwards proves nothing
};

/// One scalar to fill an output with before a checked run. It is a NaN that arithmetic never makes, or a
/// value that is unlikely to be an answer. The kinds differ for integers too.
[[nodiscard]] Bytes poison_scalar(Scalar scalar, Poison kind);

/// That scalar, or one struct with such a scalar in each place of each field.
[[nodiscard]] Bytes poison_pattern(const Argument& argument, Poison kind);

/// Whether a wrong value looks as if it was computed from a poison.
[[nodiscard]] bool resembles_poison(Scalar scalar, double value);

/// One scalar that could be part of the answer, and is not all of it. Timed runs start from it, which shows a
/// kernel that behaves otherwise when its output looks done. `expected` may be null.
[[nodiscard]] Bytes plausible_scalar(Scalar scalar, const Array* expected);

/// Likewise one scalar, or one struct.
[[nodiscard]] Bytes plausible_pattern(const Argument& argument, const Array* expected);

/// What lies on each side of a buffer. The values are ordinary ones, which any arithmetic changes, and differ
/// between buffers, so that copying one guard onto another shows.
[[nodiscard]] Bytes guard_pattern(Scalar scalar, std::size_t size_bytes, std::uint64_t seed);

/// `pattern` repeated to `size_bytes`, which is a multiple of its size.
[[nodiscard]] Bytes repeated(const Bytes& pattern, std::size_t size_bytes);

}  // namespace hone::detail
