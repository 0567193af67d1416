#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/array.hpp"
#include "hone/device.hpp"
#include "hone/error.hpp"
#include "hone/launch_limits.hpp"

// Virtual sizes. Work-groups and the items of one are folded apart from each other, so that a logical group
// is exactly one real group, and barriers and local memory keep their meaning. Every Shape here has its first
// dimension fastest.

namespace hone::detail {

/// A size is well formed, but no launch within the limits holds it.
class CannotFold : public InputError {
public:
    using InputError::InputError;
};

struct FoldLimits {
    Shape max_groups;  ///< these two have a number for each dimension that a launch may have
    Shape max_local;
    std::uint64_t max_local_items = 0;
    std::uint64_t max_side = 0;  ///< work-items in one dimension of a launch
    std::uint64_t max_all_groups = 0;
    std::uint64_t lanes = 1;  ///< items that run in lockstep, so that fewer take as long
};

/// A limit that a blank Device lacks stops nothing. Throws InputError on overrides that are malformed.
[[nodiscard]] FoldLimits fold_limits(const Device& device, const LaunchLimits& overrides = {});

struct Folding {
    Shape global;  ///< these three are logical, and have one rank
    Shape local;
    Shape groups;
    Shape real_local;   ///< as many items as `local`
    Shape real_groups;  ///< at least as many as `groups`

    [[nodiscard]] Shape real_global() const;
};

/// Throws InputError unless `global` has one or more sides, none of them zero.
void check_logical_size(const Shape& global);

/// Throws CannotFold, or InputError on sizes that are malformed.
[[nodiscard]] Folding fold(const Shape& global, const Shape& local, const FoldLimits& limits);

/// The most groups of this many items that a launch holds; 0 if no group can have that many.
[[nodiscard]] std::uint64_t group_capacity(std::uint64_t items, const FoldLimits& limits);

/// A work-group that wastes little, and with which `global` folds. Throws CannotFold if there is none.
[[nodiscard]] Shape choose_local(const Shape& global, const FoldLimits& limits);

/// OpenCL C that defines virtual_global_id and its kin for this folding, and ends with `#line 1`.
[[nodiscard]] std::string virtual_functions(const Folding& folding);

/// Up to here, ids in one dimension of a launch fit the 32-bit registers that GPU drivers compute them in.
inline constexpr std::uint64_t max_narrow_side = (std::uint64_t{1} << 31) - 1;

}  // namespace hone::detail
