#include <algorithm>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/rounding.hpp"
#include "plan/folding.hpp"

namespace hone::detail {
namespace {

/// A size that has not been fitted to a built kernel must not be large: on NVIDIA's and AMD's GPUs this many
/// items run whatever registers they use.
constexpr std::uint64_t modest_group_items = 256;

/// The sides of a work-group after the first, and the groups that they need in those dimensions.
struct GroupTail {
    Shape sides;
    std::uint64_t groups = 0;  ///< 0: no tail has this many items
};

/// What a search may pick.
struct LocalBounds {
    std::uint64_t items = 0;
    Shape sides;
};

/// For each number of items, the tail that needs the fewest groups. Among equals, the earlier sides are
/// longer.
std::vector<GroupTail> best_tails(const Shape& global, const LocalBounds& bounds)
{
    std::vector<GroupTail> tails(bounds.items + 1);
    tails[1] = {Shape(global.size(), 1), 1};
    for (std::size_t axis = 1; axis < global.size(); ++axis) {
        if (global[axis] == 1)
            continue;
        std::vector<GroupTail> longer(tails.size());
        for (std::uint64_t items = bounds.items; items > 0; --items) {
            const GroupTail& tail = tails[items];
            const std::uint64_t most =
                tail.groups == 0 ? 0 : std::min(bounds.sides[axis], bounds.items / items);
            for (std::uint64_t side = 1; side <= most; ++side) {
                const std::uint64_t groups = tail.groups * divide_up(global[axis], side);
                if (GroupTail& best = longer[items * side]; best.groups == 0 || groups < best.groups) {
                    best = {tail.sides, groups};
                    best.sides[axis] = side;
                }
            }
        }
        tails = std::move(longer);
    }
    return tails;
}

/// A guess at a launch's time: the lanes that it occupies, a little for starting each group, and more where
/// a group's rows are short or unaligned, since those use only a part of each line of memory that they touch.
double launch_cost(std::uint64_t groups, std::uint64_t items, std::uint64_t row, bool is_whole_row,
                   std::uint64_t lanes)
{
    constexpr std::uint64_t group_start = 4, line = 32;
    const std::uint64_t aligned = is_whole_row ? line : std::min(line, row & -row);
    const std::uint64_t occupied = round_up(items, lanes) + group_start;
    return static_cast<double>(groups) * static_cast<double>(occupied) *
           (1 + 1 / static_cast<double>(aligned));
}

std::optional<Shape> cheapest_local(const Shape& global, const LocalBounds& bounds, const FoldLimits& limits)
{
    const std::vector<GroupTail> tails = best_tails(global, bounds);
    std::optional<Shape> best;
    double least = std::numeric_limits<double>::infinity();
    Shape capacities(bounds.items + 1);
    for (std::uint64_t items = 1; items <= bounds.items; ++items)
        capacities[items] = group_capacity(items, limits);
    for (std::uint64_t row = std::min(bounds.items, bounds.sides[0]); row > 0; --row) {
        for (std::uint64_t items = row; items <= bounds.items; items += row) {
            const GroupTail& tail = tails[items / row];
            const std::uint64_t groups = tail.groups * divide_up(global[0], row);
            const double cost = launch_cost(groups, items, row, row == global[0], limits.lanes);
            if (groups > 0 && groups <= capacities[items] && cost < least) {
                least = cost;
                best = tail.sides;
                best->front() = row;
            }
        }
    }
    return best;
}

}  // namespace

Shape choose_local(const Shape& global, const FoldLimits& limits)
{
    check_logical_size(global);
    LocalBounds modest{std::min(limits.max_local_items, modest_group_items), global};
    for (std::size_t axis = 0; axis < std::min(global.size(), limits.max_local.size()); ++axis)
        modest.sides[axis] = std::min(global[axis], limits.max_local[axis]);
    const LocalBounds widest{limits.max_local_items, Shape(global.size(), limits.max_local_items)};

    for (const LocalBounds& bounds : {modest, widest})
        if (auto local = cheapest_local(global, bounds, limits))
            return std::move(*local);
    throw CannotFold(
        fmt::format("a size of {} cannot be folded: no work-group of up to {} items covers it in {} groups",
                    fmt::join(global, " x "), limits.max_local_items, fmt::join(limits.max_groups, " x ")));
}

}  // namespace hone::detail
