#pragma once

#include <optional>
#include <span>

#include "search/strategies/options.hpp"
#include "space/space.hpp"

namespace hone::detail {

enum class Crossover {
    single_point,
    two_point,
    uniform,
    disruptive_uniform,  ///< exactly half of what differs comes from each parent
};

/// The option `method`.
[[nodiscard]] std::optional<Crossover> read_crossover(StrategyOptions& options);

/// A child that has each of the parameters `genes` from one of its parents. It may be invalid.
[[nodiscard]] ValueIndices cross(const ValueIndices& mother, const ValueIndices& father,
                                 std::span<const std::size_t> genes, Crossover kind, Random& random);

}  // namespace hone::detail
