#pragma once

#include <optional>
#include <string_view>

#include "campaign/spec.hpp"
#include "plan/settings.hpp"

// The sections that say how to tune. They hold plain numbers, the same for every problem.

namespace hone::detail {

[[nodiscard]] SearchSettings read_search(const spec::Search& given);

/// `measure` and `timeouts`.
[[nodiscard]] MeasureSettings read_measure(const spec::Measure& given);

/// A time above zero, if one is given.
[[nodiscard]] std::optional<double> read_seconds(const std::optional<Term>& node, std::string_view key);

}  // namespace hone::detail
