#pragma once

#include <vector>

#include "base/array.hpp"

namespace hone::detail {

/// A flat array of these values, converted to `scalar`.
[[nodiscard]] inline Array array_with(Scalar scalar, const std::vector<double>& values)
{
    Array array = Array::zeros({scalar}, {values.size()});
    for (std::size_t i = 0; i < values.size(); ++i)
        array.set(i, values[i]);
    return array;
}

}  // namespace hone::detail
