#include "backend/opencl/build.hpp"
#include "hone/virtual_size.hpp"
#include "plan/virtual/probe.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {
namespace {

FoldedSize fold_here(const Shape& global, const FoldOptions& options = {})
{
    return fold_size(tested_device().device(), global, options);
}

Probe probe_here(const Shape& global, const FoldOptions& options)
{
    const FoldedSize size = fold_here(global, options);
    return {global, size.virtual_local, size.global, size.local, size.functions};
}

cl::Program build_text(const std::string& source)
{
    return build_or_throw(tested_device(), {std::make_shared<std::string>(source)});
}

/// Runs a kernel whose one argument is `count` zeroed numbers, and returns them.
Shape run_on_zeros(cl::Kernel kernel, const Shape& global, const Shape& local, std::size_t count)
{
    const cl::CommandQueue queue(tested_device().context, tested_device().device);
    Shape numbers(count);
    const std::size_t bytes = std::span(numbers).size_bytes();
    const cl::Buffer buffer(tested_device().context, CL_MEM_COPY_HOST_PTR, bytes, numbers.data());
    check(kernel.setArg(0, buffer), "passing the buffer");
    check(clEnqueueNDRangeKernel(queue(), kernel(), static_cast<cl_uint>(global.size()), nullptr,
                                 global.data(), local.data(), 0, nullptr, nullptr),
          "launching");
    check(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, numbers.data()), "reading");
    return numbers;
}

/// Checks every id and size of every item of each, from one build.
void run_probes(const std::vector<Probe>& probes)
{
    std::string source = R"(
size_t real_place(void)
{
    size_t group = 0, item = 0, items = 1;
    for (int d = 2; d >= 0; --d) {
        group = group * get_num_groups(d) + get_group_id(d);
        item = item * get_local_size(d) + get_local_id(d);
        items *= get_local_size(d);
    }
    return group * items + item;
}
)";
    for (std::size_t i = 0; i < probes.size(); ++i)
        source +=
            recorder_source(probes[i], i) +
            fmt::format(
                "kernel void probe_{0}(global ulong* out) {{ record_{0}(out + {1} * real_place()); }}\n", i,
                probes[i].width());
    const cl::Program program = build_text(source);
    for (std::size_t i = 0; i < probes.size(); ++i) {
        const Probe& probe = probes[i];
        check_records(probe,
                      run_on_zeros({program, fmt::format("probe_{}", i).c_str()}, probe.real_global,
                                   probe.real_local, element_count(probe.real_global) * probe.width()));
    }
}

/// Counts of groups with sides of 4. Each gives a size that fills them, and one that is an item short.
void fold_groups_of_four(const Shape& max_groups, const std::vector<Shape>& held,
                         const std::vector<Shape>& refused)
{
    const auto attempt = [&](Shape sides, std::uint64_t short_by) {
        for (std::uint64_t& side : sides)
            side = 4 * side - short_by;
        return probe_here(sides, {.local = Shape(sides.size(), 4), .limits = {.max_groups = max_groups}});
    };
    std::vector<Probe> probes;
    for (const std::uint64_t short_by : {0, 1}) {
        for (const Shape& groups : held) {
            const Probe& probe = probes.emplace_back(attempt(groups, short_by));
            REQUIRE(probe.real_global.size() <= max_groups.size());
            for (std::size_t axis = 0; axis < probe.real_global.size(); ++axis)
                CHECK(probe.real_global[axis] <= max_groups[axis] * probe.real_local[axis]);
        }
        for (const Shape& groups : refused)
            CHECK_CONTAINS(error_of([&] { attempt(groups, short_by); }),
                           fmt::format("cannot be folded: it needs {} groups", element_count(groups)));
    }
    run_probes(probes);
}

TEST_CASE("under 31 x 31 x 31 groups, every item has the right ids and sizes")
{
    fold_groups_of_four({31, 31, 31}, {{13}, {35}, {3844}, {13, 15}, {35, 13}, {13, 15, 17}, {75, 33, 5}},
                        {{29792}, {620, 620}, {31, 31, 32}, {150, 150, 150}});
}

TEST_CASE("under 31 x 31 groups, sizes of at most 961 groups run")
{
    fold_groups_of_four(
        {31, 31}, {{13}, {35}, {13, 15}, {35, 13}, {961}, {9, 10, 10}},
        {{962}, {3844}, {13, 15, 17}, {75, 33, 5}, {29792}, {620, 620}, {31, 31, 32}, {150, 150, 150}});
}

TEST_CASE("without a local size, one is chosen that wastes little")
{
    std::vector<Probe> probes;
    for (const Shape& global :
         std::vector<Shape>{{100}, {1153}, {150, 250}, {137, 547}, {7, 11, 13}, {53, 101, 101}}) {
        const Probe& probe =
            probes.emplace_back(probe_here(global, {.limits = {.max_groups = {31, 31, 31}}}));
        INFO(probe.title());
        CHECK(element_count(probe.real_global) * 100 <= element_count(global) * 110);
        CHECK(element_count(probe.local) >= 32);
    }
    run_probes(probes);
}

TEST_CASE("work-groups are folded too, and sizes of any rank")
{
    run_probes({probe_here({5, 4, 3, 7, 2}, {.local = {2, 1, 3, 2, 2}}),
                probe_here({70}, {.local = {24}, .limits = {.max_work_item_sizes = {4, 3, 2}}})});
}

TEST_CASE("a loop over dimensions links on PoCL where a work-group has a side of 1")
{
    run_probes({probe_here({9, 2, 8}, {.local = {4, 1, 3}})});
}

TEST_CASE("random sizes under random limits" * doctest::test_suite("long"))
{
    Random random(4);
    std::vector<Probe> probes;
    while (probes.size() < 200) {
        const Shape global = random_sides(random, 1 + probes.size() % 5, probes.size() % 5 < 2 ? 60 : 9);
        const FoldOptions options{random.chance(0.3) ? Shape{} : random_sides(random, global.size(), 4),
                                  random_limits(random)};
        if (error_of([&] { (void)fold_here(global, options); }) == "no error")
            probes.push_back(probe_here(global, options));
    }
    run_probes(probes);
}

TEST_CASE("a launch of more than 2^32 items reaches its last ones" * doctest::test_suite("long"))
{
    constexpr std::uint64_t wrap = std::uint64_t{1} << 32;
    const FoldedSize size = fold_here({wrap + 3});
    const cl::Program program = build_text(size.functions + R"(
kernel void last(global ulong* out)
{
    VIRTUAL_SKIP_THREADS;
    if (virtual_global_id(0) >= (1UL << 32) - 1)
        out[(virtual_global_id(0) + 1) % 8] = virtual_global_flat_id();
})");
    CHECK(run_on_zeros({program, "last"}, size.global, size.local, 8) ==
          Shape{wrap - 1, wrap, wrap + 1, wrap + 2, 0, 0, 0, 0});
}

TEST_CASE("a local size is chosen to fit a kernel, for an ordinary launch too")
{
    const cl::Program program = build_text(R"(
kernel void any_size(global ulong* out)
{
    if (get_global_id(0) < 137 && get_global_id(1) < 547)
        out[get_global_id(0) + 137 * get_global_id(1)] += 1;
}
kernel __attribute__((reqd_work_group_size(8, 2, 1))) void one_size(void) {})");
    const cl::Kernel any(program, "any_size"), one(program, "one_size");
    cl_device_id device = tested_device().device();

    const Shape local = choose_local_size(any(), device, {137, 547});
    const Shape global{(137 + local[0] - 1) / local[0] * local[0],
                       (547 + local[1] - 1) / local[1] * local[1]};
    CHECK(element_count(global) * 100 <= 137 * 547 * 110);
    CHECK(run_on_zeros(any, global, local, 137 * 547) == Shape(137 * 547, 1));
    CHECK(choose_local_size(any(), device, {4096}, {.max_work_group_size = 32}) == Shape{32});

    CHECK(choose_local_size(one(), device, {137, 547}) == Shape{8, 2});
    CHECK(choose_local_size(one(), device, {9, 9, 9, 9}) == Shape{8, 2, 1, 1});
    CHECK_CONTAINS(error_of([&] { (void)choose_local_size(one(), device, {100}); }),
                   "requires a work-group of 8 x 2 x 1");
    CHECK_CONTAINS(error_of([&] { (void)choose_local_size(any(), device, {}); }), "is empty");
    CHECK_CONTAINS(error_of([&] { (void)choose_local_size(nullptr, device, {1}); }), "the kernel is null");
}

TEST_CASE("a size that is malformed or too large is refused with its cause")
{
    struct Case {
        Shape global;
        FoldOptions options;
        std::string message;
    };
    constexpr std::uint64_t big = std::uint64_t{1} << 40;
    for (const Case& bad : std::vector<Case>{
             {{}, {}, "the global size is empty"},
             {{}, {.local = {4}}, "the global size is empty"},
             {{4, 0}, {}, "the global size 4 x 0 has a side of 0"},
             {{4, 4}, {.local = {0, 1}}, "the local size 0 x 1 has a side of 0"},
             {{4, 4}, {.local = {4}}, "as many dimensions as global: 2, not 1"},
             {{big, big}, {}, "more than 2^56 work-items"},
             {{4, 4}, {.local = {big, big}}, "passes the limit of"},
             {{99}, {{7}, {.max_work_item_sizes = {4, 4}}}, "no group within 4 x 4 has exactly 7 items"},
             {{99}, {{1}, {.max_groups = {9, 10}}}, "it needs 99 groups, and a launch holds 9 x 10 = 90"},
             {{99}, {{}, {{3, 4}, {}, 8}}, "no work-group of up to 8 items covers it in 3 x 4 groups"},
             {{4}, {.limits = {.max_groups = {1, 1, 1, 1}}}, "max_groups takes 1, 2 or 3 numbers"},
             {{4}, {.limits = {.max_work_item_sizes = {0}}}, "max_work_item_sizes must be at least 1"},
             {{4}, {.limits = {.max_work_group_size = 0}}, "max_work_group_size must be at least 1"}})
        CHECK_CONTAINS(error_of([&] { (void)fold_here(bad.global, bad.options); }), bad.message);
    CHECK_CONTAINS(error_of([] { (void)fold_size(nullptr, {1}); }), "the device is null");
}

}  // namespace
}  // namespace hone::detail
