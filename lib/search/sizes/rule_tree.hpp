#pragma once

#include <string>

#include "search/sizes/loss_table.hpp"

namespace hone::detail {

/// A decision tree over the variables, as the expression of a SelectionRule. Each leaf orders the
/// configurations by what they lose at its sizes. It reads none of the `ignored` variables.
[[nodiscard]] std::string fit_rule(const std::vector<Variables>& sizes, Losses losses,
                                   std::span<const std::string> ignored = {});

}  // namespace hone::detail
