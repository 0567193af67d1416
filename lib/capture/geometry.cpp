// A draft's sizes.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/source/signature.hpp"
#include "capture/draft.hpp"

namespace hone::detail {
namespace {

/// The largest divisor up to each power of two. A kernel that was given no work-group size need not check its
/// bounds, so its launch cannot be rounded up.
Shape group_sides_for(std::uint64_t items, std::uint64_t max_side)
{
    Shape sides;
    for (std::uint64_t bound = 1; bound <= max_side; bound *= 2) {
        std::uint64_t side = bound;
        while (items % side != 0)
            --side;
        if (sides.empty() || side != sides.back())
            sides.push_back(side);
    }
    return sides;
}

}  // namespace

std::string CampaignDraft::name_for_side(std::size_t axis) const
{
    // A parameter is also a macro, which must not replace a name of the kernel's.
    std::string name = fmt::format("local_{}", "xyz"[axis]);
    while (contains(code_, name))
        name += '_';
    return name;
}

void CampaignDraft::add_choice_of_group()
{
    constexpr std::uint64_t min_items = 16, max_items = 1024;
    const std::size_t rank = launch_.global.size();
    std::vector<Shape> sides;
    std::uint64_t largest = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        sides.push_back(
            group_sides_for(launch_.global[axis], std::min(max_items, device_.max_work_item_sizes.at(axis))));
        largest *= sides.back().back();
    }
    // Tiny groups are slow on every device, but a small launch has no others.
    const std::uint64_t fewest =
        largest >= 4 * min_items && device_.max_work_group_size >= 4 * min_items ? min_items : 1;
    std::vector<std::string> names;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        std::vector<std::string> values{"0"};
        for (const std::uint64_t side : sides[axis])
            if (rank > 1 || side >= fewest)
                values.push_back(std::to_string(side));
        names.push_back(name_for_side(axis));
        add_parameter(names.back(), values,
                      fmt::format("0 leaves it to the driver; the others divide {}", launch_.global[axis]));
    }
    const std::string items = join(names, " * ");
    campaign_.constraints.push_back(word(fmt::format("{} <= device.max_work_group_size", items)));
    if (rank > 1)
        campaign_.constraints.push_back(
            word(fmt::format("{} <= {} <= {} or {} == 0", fewest, items, max_items, join(names, " == "))));
    kernel().local = word(fmt::format("[{}] if {} else []", join(names, ", "), names[0]));
}

void CampaignDraft::add_own_group(const ProgramDescription& description)
{
    const std::vector<KernelSignature> kernels = find_kernels(code_);
    const auto declared = std::ranges::find(kernels, profile_.kernel.name, &KernelSignature::name);
    for (std::size_t axis = 0; axis < launch_.local.size(); ++axis) {
        const std::uint64_t side = launch_.local[axis];
        const spec::Parameter* macro =
            declared != kernels.end() && axis < declared->required_local_size.size()
                ? spec::find(campaign_.parameters, declared->required_local_size[axis])
                : nullptr;
        if (macro != nullptr && macro->default_value->text == std::to_string(side)) {
            group_.push_back(macro->name.text);
            continue;
        }
        group_.push_back(name_for_side(axis));
        add_parameter(
            group_.back(), {std::to_string(side)},
            !description.required_local.empty()
                ? "required by the kernel; to widen it, put this name in its reqd_work_group_size"
                : fmt::format("try [{}{}, {}, {}]; a macro that must equal it goes under constraints",
                              side > 1 ? fmt::format("{}, ", side / 2) : "", side, 2 * side, 4 * side));
    }
    kernel().local = words(group_);
    for (std::size_t axis = 0; axis < launch_.local.size(); ++axis)
        if (launch_.global[axis] % launch_.local[axis] != 0)
            remarks_.push_back(fmt::format("its global size of {} is rounded up to whole work-groups of {}",
                                           launch_.global[axis], launch_.local[axis]));
}

void CampaignDraft::add_geometry(const ProgramDescription& description)
{
    if (std::ranges::any_of(launch_.offset, std::identity()))
        kernel().offset = numbers(launch_.offset);
    if (!launch_.local.empty() && std::ranges::all_of(launch_.local, std::identity()))
        add_own_group(description);
    else if (description.required_local.empty())
        add_choice_of_group();
}

}  // namespace hone::detail
