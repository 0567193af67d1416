#include "plan/folding.hpp"

#include <cstring>

#include "base/os/command.hpp"
#include "plan/virtual/probe.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

const Device folding_gpu{.type = "gpu", .max_work_group_size = 1024, .max_work_item_sizes = {1024, 1024, 64}};

Probe probe_of(const Folding& folding)
{
    return {folding.global, folding.local, folding.real_global(), folding.real_local,
            virtual_functions(folding)};
}

/// Whether any launch within the limits has groups of exactly this many items, and enough of them.
bool some_launch_holds(const Shape& global, const Shape& local, const LaunchLimits& limits)
{
    std::uint64_t groups = 1;
    for (std::size_t axis = 0; axis < global.size(); ++axis)
        groups *= (global[axis] + local[axis] - 1) / local[axis];
    const std::uint64_t items = element_count(local);
    if (groups > element_count(limits.max_groups) || items > limits.max_work_group_size)
        return false;
    Shape most = limits.max_work_item_sizes;
    most.resize(3, 1);
    for (std::uint64_t x = 1; x <= most[0]; ++x)
        for (std::uint64_t y = 1; y <= most[1]; ++y)
            if (items % (x * y) == 0 && items / (x * y) <= most[2])
                return true;
    return false;
}

bool some_local_folds(const Shape& global, const LaunchLimits& limits, Shape local = {})
{
    if (local.size() == global.size())
        return some_launch_holds(global, local, limits);
    for (local.push_back(1); element_count(local) <= limits.max_work_group_size; ++local.back())
        if (some_local_folds(global, limits, local))
            return true;
    return false;
}

bool keeps_to(const Folding& folding, const LaunchLimits& limits)
{
    if (folding.real_local.size() > limits.max_groups.size() ||
        element_count(folding.real_local) > limits.max_work_group_size)
        return false;
    for (std::size_t axis = 0; axis < folding.real_local.size(); ++axis)
        if (folding.real_groups.at(axis) > limits.max_groups[axis] ||
            folding.real_local[axis] > limits.max_work_item_sizes[axis])
            return false;
    return true;
}

/// Some groups of a launch.
struct GroupRange {
    std::size_t probe = 0;
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

/// Compiles the functions for the host, under a driver whose ids have 32 bits, and checks what they return.
void simulate(const std::vector<Probe>& probes, const std::vector<GroupRange>& ranges)
{
    std::string source = R"(#include <stdio.h>
#define __global
typedef unsigned int uint;
typedef unsigned long ulong;
uint group[3], item[3], width[3];
uint get_group_id(uint d) { return group[d]; }
uint get_local_id(uint d) { return item[d]; }
uint get_global_id(uint d) { return group[d] * width[d] + item[d]; }
void launch(void (*record)(ulong*), ulong size, ulong first, ulong count, ulong g0, ulong g1, ulong l0, ulong l1,
            ulong l2)
{
    width[0] = l0, width[1] = l1, width[2] = l2;
    for (ulong g = first; g < first + count; ++g)
        for (ulong i = 0; i < l0 * l1 * l2; ++i) {
            group[0] = g % g0, group[1] = g / g0 % g1, group[2] = g / g0 / g1;
            item[0] = i % l0, item[1] = i / l0 % l1, item[2] = i / l0 / l1;
            ulong out[64] = {};
            record(out);
            fwrite(out, sizeof(ulong), size, stdout);
        }
}
)";
    for (std::size_t i = 0; i < probes.size(); ++i)
        source += recorder_source(probes[i], i);
    source += "int main() {\n";
    for (const auto& [number, first, count] : ranges) {
        Shape all = probes[number].real_global, group = probes[number].real_local;
        all.resize(3, 1);
        group.resize(3, 1);
        source += fmt::format("launch(record_{}, {}, {}, {}, {}, {}, {});\n", number, probes[number].width(),
                              first, count, all[0] / group[0], all[1] / group[1], fmt::join(group, ", "));
    }
    const ScratchFolder folder;
    const std::string program = (folder / "simulate").string();
    const CommandResult built =
        run_command({{"c++", folder.write("simulate.cpp", source + "}\n").string(), "-o", program}}, 300);
    REQUIRE_MESSAGE(built.exit.is_success(), built.err);
    const std::string out = run_command({{program}}, 300).out;

    std::vector<std::uint64_t> numbers(out.size() / sizeof(std::uint64_t));
    std::memcpy(numbers.data(), out.data(), std::span(numbers).size_bytes());
    std::span<const std::uint64_t> rest = numbers;
    for (const auto& [number, first, count] : ranges) {
        const std::size_t size = count * element_count(probes[number].real_local) * probes[number].width();
        REQUIRE(size <= rest.size());
        check_records(probes[number], rest.first(size), first);
        rest = rest.subspan(size);
    }
}

TEST_CASE("a size is folded within the limits, and refused only if no launch holds it")
{
    Random random(1);
    int folded = 0, refused = 0;
    for (int trial = 0; trial < 20000; ++trial) {
        const Shape global = random_sides(random, 1 + random.below(5), 14);
        const Shape local = random_sides(random, global.size(), 4);
        const LaunchLimits limits = random_limits(random);
        INFO(fmt::format("{} in {}, trial {}", global, local, trial));
        const auto attempt = [&] { return fold(global, local, fold_limits(folding_gpu, limits)); };
        if (some_launch_holds(global, local, limits)) {
            REQUIRE(keeps_to(attempt(), limits));
            ++folded;
        } else {
            REQUIRE_THROWS_AS(attempt(), CannotFold);
            ++refused;
        }
    }
    CHECK(std::min(folded, refused) > 4000);
}

TEST_CASE("without a local size, a size is refused only if no work-group makes it fold")
{
    Random random(2);
    int folded = 0, refused = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        const Shape global = random_sides(random, 1 + random.below(4), 20);
        const LaunchLimits limits = random_limits(random);
        INFO(fmt::format("{}, trial {}", global, trial));
        const FoldLimits bounds = fold_limits(folding_gpu, limits);
        if (some_local_folds(global, limits)) {
            REQUIRE(keeps_to(fold(global, choose_local(global, bounds), bounds), limits));
            ++folded;
        } else {
            REQUIRE_THROWS_AS((void)choose_local(global, bounds), CannotFold);
            ++refused;
        }
    }
    CHECK(std::min(folded, refused) > 400);
}

TEST_CASE("the functions give each logical index to exactly one item")
{
    Random random(3);
    std::vector<Probe> probes;
    std::vector<GroupRange> ranges;
    while (probes.size() < 300) {
        const Shape global = random_sides(random, 1 + probes.size() % 6, probes.size() % 6 < 2 ? 60 : 7);
        const Shape local = random_sides(random, global.size(), global.size() < 3 ? 12 : 3);
        const LaunchLimits limits = random_limits(random);
        if (!some_launch_holds(global, local, limits))
            continue;
        probes.push_back(probe_of(fold(global, local, fold_limits(folding_gpu, limits))));
        ranges.push_back({probes.size() - 1, 0, probes.back().real_groups()});
    }
    simulate(probes, ranges);
}

TEST_CASE("ids do not wrap past 2^32, though the driver's do")
{
    constexpr std::uint64_t wrap = std::uint64_t{1} << 32;
    const FoldLimits usual = fold_limits(folding_gpu), wide = fold_limits(folding_gpu, {{wrap - 1}});
    std::vector<Probe> probes;
    std::vector<GroupRange> ranges;
    for (const Folding& folding :
         {fold({wrap + 5}, {64}, usual), fold({wrap + 5}, {64}, wide), fold({3 * wrap + 1}, {2}, usual),
          fold({70001, 70001}, {8, 2}, usual), fold({3, 300 * wrap + 1}, {2, 3}, usual),
          fold({1000, 1001, 1002, 1003}, {3, 1, 2, 1}, usual)}) {
        const Probe& probe = probes.emplace_back(probe_of(folding));
        const std::uint64_t groups = element_count(folding.groups), items = element_count(folding.local);
        for (const std::uint64_t end :
             {wrap / 2 / items + 1, wrap / items + 1, wrap + 1, groups, probe.real_groups()})
            ranges.push_back({probes.size() - 1, std::min(end, probe.real_groups()) - 2, 2});
    }
    simulate(probes, ranges);
}

TEST_CASE("a size that needs no folding is launched as it is, and reads the driver's ids")
{
    const Folding plain = fold({1024, 512, 6}, {32, 4, 2}, fold_limits(folding_gpu));
    CHECK(plain.real_global() == Shape{1024, 512, 6});
    CHECK(plain.real_local == Shape{32, 4, 2});
    const std::string text = virtual_functions(plain);
    CHECK(text.find_first_of("/%") == std::string::npos);
    CHECK_CONTAINS(text, "(hone_axis == 2) * (get_global_id(2))");
    CHECK_CONTAINS(text, "virtual_skip(void) { return false; }");
    CHECK(fold({100}, {8}, fold_limits(folding_gpu)).real_global() == Shape{104});
}

TEST_CASE("a GPU's own limits fold what CUDA would refuse")
{
    const Folding tall = fold({2, 100000, 128}, {1, 1, 128}, fold_limits(folding_gpu));
    CHECK(tall.real_local == Shape{128, 1, 1});
    CHECK(tall.real_groups == Shape{200000, 1, 1});
}

TEST_CASE("a chosen work-group wastes little, fills a GPU's warps, and has long rows")
{
    for (const Shape& global : std::vector<Shape>{{100},
                                                  {1153},
                                                  {150, 250},
                                                  {137, 547},
                                                  {7, 11, 13},
                                                  {53, 101, 101},
                                                  {1000003},
                                                  {137, 512},
                                                  {9, 8, 7, 6, 5}}) {
        const Shape local = choose_local(global, fold_limits(folding_gpu));
        const Folding folding = fold(global, local, fold_limits(folding_gpu));
        INFO(probe_of(folding).title());
        CHECK(element_count(folding.real_global()) * 100 <= element_count(global) * 110);
        CHECK(element_count(local) >= 32);
        CHECK(element_count(local) <= 256);
        CHECK(local[0] >= std::min<std::uint64_t>(global[0], 8));
    }
    CHECK(choose_local({1 << 20}, fold_limits(folding_gpu)) == Shape{256});
}

}  // namespace
}  // namespace hone::detail
