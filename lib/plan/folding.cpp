#include "plan/folding.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/rounding.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t no_fold_limit = std::numeric_limits<std::uint64_t>::max();

/// As many as an array may have elements.
constexpr std::uint64_t max_logical_items = std::uint64_t{1} << 56;

/// Far past any device. It bounds the searches over a work-group's sizes.
constexpr std::uint64_t max_group_items = 1 << 16;

std::uint64_t saturated_product(const Shape& sides)
{
    std::uint64_t product = 1;
    for (const std::uint64_t side : sides)
        if (__builtin_mul_overflow(product, side, &product))
            return no_fold_limit;
    return product;
}

void check_limit_list(const Shape& list, std::string_view name)
{
    if (list.size() > 3)
        throw InputError(fmt::format("{} takes 1, 2 or 3 numbers, one for each dimension of a launch, not {}",
                                     name, list.size()));
    if (std::ranges::count(list, 0U) > 0)
        throw InputError(fmt::format("{} must be at least 1 in each dimension", name));
}

/// The sides as they are, in as many dimensions as the limits have, if they fit so.
std::optional<Shape> unfolded_within(Shape sides, const Shape& limits)
{
    for (std::size_t axis = 0; axis < sides.size(); ++axis)
        if (sides[axis] > (axis < limits.size() ? limits[axis] : 1))
            return std::nullopt;
    sides.resize(limits.size(), 1);
    return sides;
}

/// Sides from `axis` on whose product is exactly `items`. A spare item would have no local id of its own.
std::optional<Shape> factors_within(std::uint64_t items, const Shape& limits, std::size_t axis = 0)
{
    if (axis + 1 == limits.size())
        return items <= limits[axis] ? std::optional(Shape{items}) : std::nullopt;
    for (std::uint64_t side = std::min(items, limits[axis]); side > 0; --side) {
        if (items % side != 0)
            continue;
        if (auto rest = factors_within(items / side, limits, axis + 1)) {
            rest->insert(rest->begin(), side);
            return rest;
        }
    }
    return std::nullopt;
}

/// Sides whose product is `count` or a little more. Each is the least that leaves the earlier ones enough
/// room.
Shape cover_within(std::uint64_t count, Shape limits)
{
    Shape sides(limits.size());
    for (std::size_t axis = sides.size(); axis-- > 0;) {
        limits.pop_back();
        sides[axis] = divide_up(count, saturated_product(limits));
        count = divide_up(count, sides[axis]);
    }
    return sides;
}

Shape group_limits_with(const Shape& real_local, const FoldLimits& limits)
{
    Shape most = limits.max_groups;
    for (std::size_t axis = 0; axis < most.size(); ++axis)
        most[axis] = std::min(most[axis], limits.max_side / real_local[axis]);
    return most;
}

Shape fold_local(const Shape& local, const FoldLimits& limits)
{
    const std::uint64_t items = saturated_product(local);
    if (items > limits.max_local_items)
        throw CannotFold(fmt::format("a work-group of {} passes the limit of {} items",
                                     fmt::join(local, " x "), limits.max_local_items));
    if (auto same = unfolded_within(local, limits.max_local))
        return std::move(*same);
    if (auto factors = factors_within(items, limits.max_local))
        return std::move(*factors);
    throw CannotFold(
        fmt::format("a work-group of {} cannot be folded: no group within {} has exactly {} items",
                    fmt::join(local, " x "), fmt::join(limits.max_local, " x "), items));
}

Shape fold_groups(const Folding& folding, const FoldLimits& limits)
{
    const Shape most = group_limits_with(folding.real_local, limits);
    const std::uint64_t count = saturated_product(folding.groups);
    const auto refuse = [&](const std::string& limit) {
        return CannotFold(fmt::format(
            "a size of {} in work-groups of {} cannot be folded: it needs {} groups, and a launch holds {}",
            fmt::join(folding.global, " x "), fmt::join(folding.local, " x "), count, limit));
    };
    if (count > saturated_product(most))
        throw refuse(fmt::format("{}{}", fmt::join(most, " x "),
                                 most.size() == 1 ? "" : fmt::format(" = {}", saturated_product(most))));
    Shape real = unfolded_within(folding.groups, most).value_or(cover_within(count, most));
    if (saturated_product(real) > limits.max_all_groups)
        throw refuse(fmt::format("{} in all", limits.max_all_groups));
    if (saturated_product({saturated_product(real), saturated_product(folding.local)}) > max_logical_items)
        throw refuse("2^56 work-items");
    return real;
}

}  // namespace

FoldLimits fold_limits(const Device& device, const LaunchLimits& overrides)
{
    check_limit_list(overrides.max_groups, "max_groups");
    check_limit_list(overrides.max_work_item_sizes, "max_work_item_sizes");
    if (overrides.max_work_group_size == 0U)
        throw InputError("max_work_group_size must be at least 1");

    // OpenCL has no query for the number of groups. A GPU gets the tightest limits known, which are CUDA's,
    // and a CPU that of PoCL, which numbers all the groups of a launch in 32 bits.
    const bool is_gpu = device.type == "gpu";
    const auto known = [](std::uint64_t limit) { return limit == 0 ? max_group_items : limit; };
    FoldLimits limits{.max_groups = is_gpu ? Shape{max_narrow_side, 65535, 65535} : Shape(3, max_narrow_side),
                      .max_local_items = std::min({known(device.max_work_group_size), max_group_items,
                                                   overrides.max_work_group_size.value_or(no_fold_limit)}),
                      .max_side = max_narrow_side,
                      .max_all_groups =
                          device.type == "cpu" ? std::numeric_limits<std::uint32_t>::max() : no_fold_limit,
                      .lanes = is_gpu ? 32U : 8U};
    if (!overrides.max_groups.empty()) {
        limits.max_groups = overrides.max_groups;
        limits.max_side = no_fold_limit;
    }
    const Shape& sides = overrides.max_work_item_sizes;
    if (!sides.empty() && sides.size() < limits.max_groups.size())
        limits.max_groups.resize(sides.size());
    for (std::size_t axis = 0; axis < limits.max_groups.size(); ++axis)
        limits.max_local.push_back(std::min(known(device.max_work_item_sizes.at(axis)),
                                            sides.empty() ? no_fold_limit : sides[axis]));
    return limits;
}

Shape Folding::real_global() const
{
    Shape items = real_groups;
    for (std::size_t axis = 0; axis < items.size(); ++axis)
        items[axis] *= real_local[axis];
    return items;
}

void check_logical_size(const Shape& global)
{
    if (global.empty())
        throw InputError("the global size is empty; it needs at least one dimension");
    if (std::ranges::count(global, 0U) > 0)
        throw InputError(fmt::format("the global size {} has a side of 0", fmt::join(global, " x ")));
    if (saturated_product(global) > max_logical_items)
        throw CannotFold(
            fmt::format("the global size {} has more than 2^56 work-items", fmt::join(global, " x ")));
}

Folding fold(const Shape& global, const Shape& local, const FoldLimits& limits)
{
    check_logical_size(global);
    if (local.size() != global.size())
        throw InputError(fmt::format("local must have as many dimensions as global: {}, not {}",
                                     global.size(), local.size()));
    if (std::ranges::count(local, 0U) > 0)
        throw InputError(fmt::format("the local size {} has a side of 0", fmt::join(local, " x ")));

    Folding folding{.global = global, .local = local, .real_local = fold_local(local, limits)};
    for (std::size_t axis = 0; axis < global.size(); ++axis)
        folding.groups.push_back(divide_up(global[axis], local[axis]));
    folding.real_groups = fold_groups(folding, limits);
    while (folding.real_local.size() > global.size() && folding.real_global().back() == 1) {
        folding.real_local.pop_back();
        folding.real_groups.pop_back();
    }
    return folding;
}

std::uint64_t group_capacity(std::uint64_t items, const FoldLimits& limits)
{
    const auto real_local =
        items <= limits.max_local_items ? factors_within(items, limits.max_local) : std::nullopt;
    if (!real_local)
        return 0;
    return std::min({saturated_product(group_limits_with(*real_local, limits)), limits.max_all_groups,
                     max_logical_items / items});
}

}  // namespace hone::detail
