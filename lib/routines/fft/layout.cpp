#include "routines/fft/layout.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hone::detail {

FftLayouts FftLayouts::dense(const FftProblem& problem)
{
    return {{dense_strides(problem.x_shape())}, {dense_strides(problem.y_shape())}};
}

Strides dense_strides(const Shape& shape)
{
    Strides strides(shape.size());
    std::uint64_t step = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis])
        strides[axis] = shape[axis] > 1 ? static_cast<std::int64_t>(step) : 0;
    return strides;
}

FftSpan span_of(const Shape& shape, const Strides& strides)
{
    FftSpan span;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const double reach = static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
        if (std::abs(reach) + static_cast<double>(span.size) > 0x1p56)
            throw InputError(fmt::format("the strides {} reach further than any buffer", strides));
        const std::uint64_t distance = (shape[axis] - 1) * std::abs(strides[axis]);
        span.size += distance;
        span.before += strides[axis] < 0 ? distance : 0;
    }
    return span;
}

bool has_nested_strides(const Shape& shape, const Strides& strides)
{
    std::vector<std::pair<std::uint64_t, std::uint64_t>> sides;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] > 1)
            sides.emplace_back(std::abs(strides[axis]), shape[axis]);
    std::ranges::sort(sides);
    std::uint64_t reach = 0;
    for (const auto& [stride, side] : sides) {
        if (stride <= reach)
            return false;
        reach += (side - 1) * stride;
    }
    return true;
}

}  // namespace hone::detail
