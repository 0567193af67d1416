#pragma once

#include <memory>
#include <vector>

#include "space/factor.hpp"

namespace hone::detail {

/// The most configurations that a space lists.
constexpr double max_listed = 10'000'000;

using Factors = std::vector<std::unique_ptr<Factor>>;

/// Splits a space into independent factors, each counted exactly if a fixed amount of work allows.
/// Throws InputError, naming a constraint, if no valid configuration is found. `constraints` must outlive
/// the factors.
[[nodiscard]] Factors factorize(const std::vector<Parameter>& parameters,
                                const std::vector<Constraint>& constraints);

}  // namespace hone::detail
