#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/folding.hpp"

// Every size is a constant in the text, so that once the functions are inlined, an id that is not folded is
// the driver's own, and one that is costs multiplications and no division. A campaign's parameters are
// macros here too, so every name that is not part of the interface starts with hone_.

namespace hone::detail {
namespace {

/// OpenCL C for each logical dimension.
using AxisTexts = std::vector<std::string>;

bool is_same_but_for_ones(Shape left, Shape right)
{
    const std::size_t rank = std::max(left.size(), right.size());
    left.resize(rank, 1);
    right.resize(rank, 1);
    return left == right;
}

/// The last dimension with a side above 1, or 0.
std::size_t last_long_axis(const Shape& sides)
{
    std::size_t axis = sides.size() - 1;
    while (axis > 0 && sides[axis] == 1)
        --axis;
    return axis;
}

/// "a + 4UL * (b + 5UL * (c))", for ids that `function` gives.
std::string flat_index(std::string_view function, const Shape& sides, bool is_wide)
{
    std::string text = "0";
    for (std::size_t axis = sides.size(); axis-- > 0;) {
        if (sides[axis] == 1)
            continue;
        const std::string id = fmt::format("({}){}({})", is_wide ? "ulong" : "uint", function, axis);
        text =
            text == "0" ? id : fmt::format("{} + {}{} * ({})", id, sides[axis], is_wide ? "UL" : "U", text);
    }
    return text;
}

/// Logical ids from the real ones that `function` gives. The last is not wrapped, so that a spare group's id
/// is past its end.
AxisTexts logical_ids(std::string_view function, const Shape& logical, const Shape& real)
{
    // GPUs have no 64-bit multiplier.
    const bool is_wide = element_count(real) > std::numeric_limits<std::uint32_t>::max();
    const bool is_folded = !is_same_but_for_ones(logical, real);
    const std::string flat = "(" + flat_index(function, real, is_wide) + ")";
    const std::string_view suffix = is_wide ? "UL" : "U";
    const std::size_t last = last_long_axis(logical);

    AxisTexts ids(logical.size(), "0");
    std::uint64_t stride = 1;
    for (std::size_t axis = 0; axis <= last; stride *= logical[axis++]) {
        if (logical[axis] == 1)
            continue;
        ids[axis] = is_folded ? flat : fmt::format("{}({})", function, axis);
        if (is_folded && stride > 1)
            ids[axis] += fmt::format(" / {}{}", stride, suffix);
        if (is_folded && axis < last)
            ids[axis] += fmt::format(" % {}{}", logical[axis], suffix);
    }
    return ids;
}

AxisTexts global_ids(const Folding& folding)
{
    const bool is_folded = !is_same_but_for_ones(folding.local, folding.real_local) ||
                           !is_same_but_for_ones(folding.groups, folding.real_groups);
    AxisTexts ids(folding.global.size(), "0");
    for (std::size_t axis = 0; axis < ids.size(); ++axis) {
        const std::uint64_t side = folding.groups[axis] * folding.local[axis];
        if (side > 1 && (is_folded || side > max_narrow_side))
            ids[axis] = fmt::format("virtual_group_id({0}) * {1}UL + virtual_local_id({0})", axis,
                                    folding.local[axis]);
        else if (side > 1)
            ids[axis] = fmt::format("get_global_id({})", axis);
    }
    return ids;
}

std::string padding_test(const Folding& folding)
{
    const bool has_spare_groups = element_count(folding.real_groups) > element_count(folding.groups);
    const std::size_t last = last_long_axis(folding.groups);
    std::vector<std::string> tests;
    for (std::size_t axis = 0; axis < folding.global.size(); ++axis)
        if (folding.global[axis] % folding.local[axis] != 0 || (has_spare_groups && axis == last))
            tests.push_back(fmt::format("virtual_global_id({}) >= {}UL", axis, folding.global[axis]));
    return tests.empty() ? "false" : join(tests, " || ");
}

/// A sum, because the compiler merges branches into a get_group_id of a variable, which PoCL 3.1 can fail to
/// link.
std::string id_function(std::string_view name, const AxisTexts& ids)
{
    std::vector<std::string> terms;
    for (std::size_t axis = 0; axis < ids.size(); ++axis)
        if (ids[axis] != "0")
            terms.push_back(fmt::format("(hone_axis == {}) * ({})", axis, ids[axis]));
    return fmt::format("ulong {}(uint hone_axis) {{ return {}; }}\n", name,
                       terms.empty() ? "0" : join(terms, " + "));
}

std::string size_function(std::string_view name, const Shape& sides)
{
    std::string choices;
    for (std::size_t axis = 0; axis < sides.size(); ++axis)
        if (sides[axis] > 1)
            choices += fmt::format("hone_axis == {} ? {}UL : ", axis, sides[axis]);
    return fmt::format("ulong {}(uint hone_axis) {{ return {}1UL; }}\n", name, choices);
}

}  // namespace

std::string virtual_functions(const Folding& folding)
{
    return size_function("virtual_global_size", folding.global) +
           size_function("virtual_local_size", folding.local) +
           size_function("virtual_num_groups", folding.groups) +
           id_function("virtual_local_id", logical_ids("get_local_id", folding.local, folding.real_local)) +
           id_function("virtual_group_id", logical_ids("get_group_id", folding.groups, folding.real_groups)) +
           id_function("virtual_global_id", global_ids(folding)) +
           fmt::format("ulong virtual_global_flat_id(void) {{ return {}; }}\n"
                       "ulong virtual_global_flat_size(void) {{ return {}UL; }}\n"
                       "bool virtual_skip(void) {{ return {}; }}\n"
                       "#define VIRTUAL_SKIP_THREADS if (virtual_skip()) {{ return; }}\n"
                       "#define VIRTUAL_LOCAL_FLAT_SIZE {}\n"
                       "#line 1\n",
                       flat_index("virtual_global_id", folding.global, true), element_count(folding.global),
                       padding_test(folding), element_count(folding.local));
}

}  // namespace hone::detail
