#pragma once

#include "plan/plan.hpp"
#include "routines/expdist/problem.hpp"

namespace hone::detail {

/// The tunables, which kernels/expdist*.cl explain.
struct ExpDistConfig {
    std::uint64_t block_size_x = 1, block_size_y = 1, tile_size_x = 1, tile_size_y = 1;
    std::uint64_t use_shared_mem = 0, vector_width = 1, use_newton = 0, exp_table_size = 1;
    std::uint64_t reduce_block_size = 1;

    /// Those that `values` leave out are as above.
    [[nodiscard]] static ExpDistConfig of(const Configuration& values);
    [[nodiscard]] Configuration values() const;

    [[nodiscard]] std::uint64_t items() const { return block_size_x * block_size_y; }
    [[nodiscard]] std::uint64_t local_bytes(const ExpDistProblem& problem) const;
};

/// Whether the column kernel takes over, since the tiled one would write too many partial sums.
[[nodiscard]] bool needs_column_kernel(const ExpDistProblem& problem, const ExpDistConfig& config);

/// How many transforms one plan may have, within the capacity and a modest amount of scratch memory.
[[nodiscard]] std::uint64_t max_expdist_transforms(const ExpDistProblem& problem,
                                                   const ExpDistConfig& config);

/// The device to plan for, once a built program is known to allow `max_items` in a group.
[[nodiscard]] Device expdist_device_within(const Device& device, std::uint64_t max_items);

/// Its program does not depend on m, n, the capacity or the transforms. Its first arguments are "a", "b",
/// "scale_a", "scale_b", "rotation" unless B stays, and "cost". Where B moves, "rotation" holds a rotation
/// and then a translation for each transform.
[[nodiscard]] Plan expdist_plan(const ExpDistProblem& problem, const ExpDistConfig& config,
                                const Device& device);

}  // namespace hone::detail
