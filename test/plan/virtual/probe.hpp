#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/array.hpp"
#include "base/random.hpp"
#include "hone/launch_limits.hpp"
#include "support/check.hpp"

namespace hone::detail {

/// A logical size, and what it was folded to.
struct Probe {
    Shape global;
    Shape local;
    Shape real_global;
    Shape real_local;
    std::string functions;

    /// The numbers that one item records: three, and six for each dimension and an unused one.
    [[nodiscard]] std::size_t width() const { return 3 + 6 * (global.size() + 1); }
    [[nodiscard]] std::uint64_t real_groups() const
    {
        return element_count(real_global) / element_count(real_local);
    }
    [[nodiscard]] std::string title() const
    {
        return fmt::format("{} in {} as {} in {}", global, local, real_global, real_local);
    }
};

/// The functions under names of their own, so that many sizes share a build, and `record_NUMBER(out)`, which
/// writes all that they return. It is C++ as well as OpenCL C.
inline std::string recorder_source(const Probe& probe, std::size_t number)
{
    std::string before, after = "#undef VIRTUAL_SKIP_THREADS\n#undef VIRTUAL_LOCAL_FLAT_SIZE\n";
    for (const char* name : {"global_id", "local_id", "group_id", "global_size", "local_size", "num_groups",
                             "global_flat_id", "global_flat_size", "skip"}) {
        before += fmt::format("#define virtual_{0} virtual_{0}_{1}\n", name, number);
        after += fmt::format("#undef virtual_{}\n", name);
    }
    return before + probe.functions +
           fmt::format(R"(void record_{}(__global ulong* out)
{{
    out[0] = 1;
    for (uint d = 0; d <= {}; ++d) {{
        __global ulong* row = out + 3 + 6 * d;
        row[0] = virtual_global_id(d), row[1] = virtual_local_id(d), row[2] = virtual_group_id(d);
        row[3] = virtual_global_size(d), row[4] = virtual_local_size(d), row[5] = virtual_num_groups(d);
    }}
    VIRTUAL_SKIP_THREADS;
    out[0] = VIRTUAL_LOCAL_FLAT_SIZE == {} && !virtual_skip() ? 0 : 2;
    out[1] = virtual_global_flat_id(), out[2] = virtual_global_flat_size();
}}
)",
                       number, probe.global.size(), element_count(probe.local)) +
           after;
}

/// What is wrong with the record of item `item` of real group `group`, or null.
inline const char* record_fault(const Probe& probe, const std::uint64_t* record, std::uint64_t group,
                                std::uint64_t item)
{
    const std::size_t rank = probe.global.size();
    bool is_padding = false;
    std::uint64_t flat = 0, size = 1, flat_group = 0, flat_item = 0;
    for (std::size_t axis = rank + 1; axis-- > 0;) {
        const std::uint64_t* row = record + 3 + 6 * axis;
        const std::uint64_t side = axis < rank ? probe.global[axis] : 1;
        const std::uint64_t width = axis < rank ? probe.local[axis] : 1, groups = (side + width - 1) / width;
        if (row[3] != side || row[4] != width || row[5] != groups)
            return "a size is wrong";
        if (row[1] != row[0] % width || row[2] != row[0] / width || (axis == rank && row[0] != 0))
            return "the ids disagree";
        is_padding = is_padding || row[0] >= side;
        flat = flat * side + row[0];
        size *= side;
        flat_group = flat_group * groups + row[2];
        flat_item = flat_item * width + row[1];
    }
    if (flat_group != group || flat_item != item)
        return "a logical group is not one real group, in order";
    if (record[0] != (is_padding ? 1 : 0))
        return "it is skipped, or not, wrongly";
    return !is_padding && (record[1] != flat || record[2] != size) ? "a flat id or size is wrong" : nullptr;
}

/// `records` are those of whole groups from `first_group` on. If that is all of them, each logical index must
/// occur once.
inline void check_records(const Probe& probe, std::span<const std::uint64_t> records,
                          std::uint64_t first_group = 0)
{
    INFO(probe.title());
    const std::uint64_t items = element_count(probe.real_local), count = records.size() / probe.width();
    REQUIRE(items == element_count(probe.local));
    const bool is_whole = count == element_count(probe.real_global);
    std::vector<int> visits(is_whole ? element_count(probe.global) : 0);
    for (std::uint64_t i = 0; i < count; ++i) {
        const std::uint64_t* record = &records[i * probe.width()];
        if (const char* fault = record_fault(probe, record, first_group + i / items, i % items))
            FAIL(std::string(fault), " in item ", i);
        if (is_whole && record[0] == 0)
            ++visits.at(record[1]);
    }
    CHECK(static_cast<std::size_t>(std::ranges::count(visits, 1)) == visits.size());
}

inline Shape random_sides(Random& random, std::uint64_t rank, std::uint64_t most)
{
    Shape sides(rank);
    std::ranges::generate(sides, [&] { return 1 + random.below(most); });
    return sides;
}

/// Tight enough that most small sizes must be folded, and many cannot be.
inline LaunchLimits random_limits(Random& random)
{
    const std::uint64_t dimensions = 1 + random.below(3);
    return {random_sides(random, dimensions, 12), random_sides(random, dimensions, 9), 1 + random.below(48)};
}

}  // namespace hone::detail
