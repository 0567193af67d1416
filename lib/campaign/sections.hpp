#pragma once

#include <optional>
#include <string_view>

#include "campaign/yaml/yaml.hpp"
#include "plan/settings.hpp"

// The sections that say how to tune. They hold plain numbers, the same for every problem.

namespace hone::detail {

[[nodiscard]] SearchSettings read_search(const Yaml& root);

/// `measure` and `timeouts`.
[[nodiscard]] MeasureSettings read_measure(const Yaml& root);

/// A time above zero, if the map has this key.
[[nodiscard]] std::optional<double> read_seconds(const Yaml& map, std::string_view key);

}  // namespace hone::detail
