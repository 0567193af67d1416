#pragma once

#include <vector>

#include "routines/fft/problem.hpp"

namespace hone::detail {

/// In elements, one for each axis.
using Strides = std::vector<std::int64_t>;

/// How an array lies in its buffer, as far as that decides the kernels.
struct FftLayout {
    Strides strides;  ///< 0 along a side of 1
    bool has_offset = false;
    bool has_odd_offset = false;  ///< it is real, and starts in the middle of a complex number
};

struct FftLayouts {
    FftLayout x, y;

    [[nodiscard]] static FftLayouts dense(const FftProblem& problem);
    [[nodiscard]] bool has_offset() const { return x.has_offset || y.has_offset; }
};

/// The memory around an array's first element, in elements.
struct FftSpan {
    std::uint64_t before = 0;  ///< negative strides reach it
    std::uint64_t size = 1;    ///< from the lowest address to the highest
};

/// Row-major, with 0 along a side of 1.
[[nodiscard]] Strides dense_strides(const Shape& shape);

/// Throws InputError past 2^56 elements.
[[nodiscard]] FftSpan span_of(const Shape& shape, const Strides& strides);

/// Whether each stride passes all that the smaller ones reach, so that no two elements share an address.
[[nodiscard]] bool has_nested_strides(const Shape& shape, const Strides& strides);

}  // namespace hone::detail
