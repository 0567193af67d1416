#pragma once

#include <cstdint>
#include <vector>

#include "space/checker.hpp"

namespace hone::detail {

/// The choice of one parameter's value.
struct Level {
    std::size_t parameter = 0;
    std::vector<std::uint32_t> values;  ///< those that pass the constraints on this parameter alone
    ConstraintIds checks;               ///< the constraints of which this is the last parameter
    std::vector<std::size_t> context;   ///< earlier levels whose values this or a later level's checks read
};

/// Parameters that constraints tie together, in the order in which to choose them. A space is the product of
/// its groups.
struct Group {
    std::vector<Level> levels;
    ConstraintIds constraints;  ///< in the order written

    /// At most how many values a search tries if it never repeats a level with the same context.
    [[nodiscard]] double max_steps() const;
};

/// The groups that the constraints `ids` make. One that reads no parameter is in none.
[[nodiscard]] std::vector<Group> find_groups(const std::vector<Parameter>& parameters,
                                             const ConstraintIds& ids, Checker& checker);

}  // namespace hone::detail
