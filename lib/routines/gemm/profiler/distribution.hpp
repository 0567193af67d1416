#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "plan/fill.hpp"

namespace hone::detail {

/// What an operand is filled with: one of a campaign's fills, in the words of CUTLASS's profiler.
struct Distribution {
    Fill::Kind kind = Fill::Kind::uniform;
    double first = -4;         ///< the least value, the mean, or the start
    double second = 4;         ///< the greatest value, the standard deviation, or the step
    std::optional<int> scale;  ///< values are truncated to multiples of 2^-scale

    /// `shape` is (batch, lines, length), as the matrices are stored.
    [[nodiscard]] Array make(DataType type, const Shape& shape, std::uint64_t seed) const;
};

/// Reads "uniform,min:-4,max:4,scale:2". Throws InputError, naming `flag`.
[[nodiscard]] Distribution parse_distribution(const std::string& text, std::string_view flag);

}  // namespace hone::detail
