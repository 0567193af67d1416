#include <numeric>

#include "base/text.hpp"
#include "campaign/fixture.hpp"
#include "campaign/init/starter.hpp"
#include "hone/hone.hpp"
#include "hone/opencl.hpp"
#include "support/hone_json.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {
namespace {

/// The padding items of `sum` must reach its barrier, and its spare groups must write nothing.
const std::string group_sum_source = R"(
kernel void sum(global int* total, global const int* x)
{
    local int parts[VIRTUAL_LOCAL_FLAT_SIZE];
    const int me = virtual_local_id(0) + virtual_local_size(0) * virtual_local_id(3);
    parts[me] = virtual_skip() ? 0 : x[virtual_global_flat_id()];
    barrier(CLK_LOCAL_MEM_FENCE);
    VIRTUAL_SKIP_THREADS;
    for (int other = 0; me == 0 && other < VIRTUAL_LOCAL_FLAT_SIZE; ++other)
        atomic_add(total, parts[other]);
}

kernel void plain_sum(global int* total, global const int* x, int count)
{
    for (int i = 0; i < count; ++i)
        *total += x[i];
}
)";

/// With a block of 1 there are too many groups. The parameters' names are ones that the functions might use.
const std::string group_sum_campaign = R"(name: sum
variables: {n: 37}
parameters: {block: [1, 4], d: [2], axis: [1]}
arguments:
  total: {type: int, shape: [1], role: inout, fill: 0}
  x: {type: int, shape: [3, 1, 5, n], fill: i + 1}
  count: {type: int, value: 15 * n}
kernels:
  - source: sum.cl
    name: sum
    args: [total, x]
    virtual: true
    global: [n, 5, 1, 3]
    local: [block, 1, axis, d]
    limits: {max_groups: [7, 7, 3]}
verify:
  kernels: [{source: sum.cl, name: plain_sum, global: [1]}]
measure: {iterations: 1}
)";

/// The sample, with these keys in place of its sizes.
std::string sample_sized(const std::string& keys)
{
    return sample_with("global: [n / tile]\n    local: [block]", keys);
}

TEST_CASE("a virtual kernel with a barrier is checked, tuned, sanitized, run and launched")
{
    const ScratchFolder folder;
    folder.write("sum.cl", group_sum_source);
    const std::string path = folder.write("sum.yaml", group_sum_campaign).string();
    CHECK(hone_json(folder, {"check", path})["space"]["valid"] == 2);

    const bool can_sanitize = find_program("oclgrind").has_value();
    const std::string device = "--device=" + std::to_string(tested_device().info.index);
    const auto tuned = hone_json(folder, {"tune", path, device, can_sanitize ? "--sanitize" : "--quiet"});
    CHECK(tuned["best"]["config"]["block"] == 4);
    CHECK(tuned["best"]["verified"] == true);
    if (can_sanitize)
        CHECK(tuned["sanitized"]["clean"] == true);
    CHECK(tuned["results"][0]["status"] == "over_limits");
    CHECK_CONTAINS(
        tuned["results"][0]["message"].get<std::string>(),
        "sum.yaml:13:13: a size of 37 x 5 x 1 x 3 in work-groups of 1 x 1 x 1 x 2 cannot be folded");
    CHECK(hone_json(folder, {"run", path, device})["best"]["verified"] == true);

    const cl::CommandQueue queue(tested_device().context, tested_device().device);
    const TunedKernel sum(Campaign::load(path, {.launch_only = true}), queue,
                          {.database = folder / "hone.db", .variables = {{"n", 41}}, .use_cache = false});
    std::vector<int> x(15 * 41), total{0};
    std::iota(x.begin(), x.end(), 1);
    const cl::Buffer total_buffer(queue, total.begin(), total.end(), false);
    sum(total_buffer, cl::Buffer(queue, x.begin(), x.end(), true));
    cl::copy(queue, total_buffer, total.begin(), total.end());
    CHECK(total[0] == 615 * 616 / 2);
}

TEST_CASE("the builder makes virtual kernels and references, whose logs name the user's lines")
{
    const std::string code = R"(kernel void mark(global int* y)
{
    VIRTUAL_SKIP_THREADS;
    y[virtual_global_flat_id()] = virtual_global_id(1) + FLAW;
})";
    const KernelSpec mark{.name = "mark", .code = code, .global = {50, 7}, .is_virtual = true};
    KernelSpec folded = mark, reference = mark;
    folded.limits = {.max_groups = {5, 5}, .max_work_item_sizes = {4, 4}, .max_work_group_size = 16};
    reference.code = edited(code, "virtual_global_id(1) + FLAW", "virtual_global_flat_id() / 50");
    CampaignBuilder builder("mark");
    builder.parameter("FLAW", {"0", "1", "missing"})
        .buffer("y", {.type = "int", .shape = {7, 50}, .role = ArgumentRole::output})
        .reference_kernel(reference);

    const auto results =
        evaluate(CampaignBuilder(builder).kernel(folded).build(),
                 {{{"FLAW", "0"}}, {{"FLAW", "1"}}, {{"FLAW", "missing"}}}, {.database = ":memory:"});
    CHECK(results.at(0).verified);
    CHECK(results.at(1).status == Status::incorrect);
    CHECK_CONTAINS(results.at(2).message, "kernel 'mark':4:");

    folded.limits.max_work_group_size = 8;
    CHECK_CONTAINS(error_of([&] { (void)hone::check(builder.kernel(folded).build()); }),
                   "no work-group of up to 8 items covers it in 5 x 5 groups");
}

TEST_CASE("only a virtual kernel has a local size chosen for it")
{
    const CampaignFolder folder;
    const auto launch = [&](const std::string& keys) { return folder.plan(sample_sized(keys)).launches[0]; };
    CHECK(launch("global: [4096]").local.empty());
    CHECK(launch("global: [4096]\n    virtual: false").local.empty());
    CHECK(launch("global: [4096]\n    virtual: true").local == Shape{256});
    CHECK(launch("groups: [3, 2]\n    local: [block, 1]\n    virtual: true").global == Shape{24, 2});
    CHECK(launch("global: [64]\n    virtual: true\n    limits: {max_groups: [2**31 - 1, 65535, 65535]}")
              .global == Shape{64});

    const std::string required = "kernel __attribute__((reqd_work_group_size(SIDE, 1, 1))) void k() {}\n";
    folder.write("k.cl", "#define TWO 2\n" + edited(required, "SIDE", "3 * block / TWO"));
    CHECK(launch("global: [4096]\n    virtual: true").local == Shape{12});
    folder.write("k.cl", required);
    CHECK_CONTAINS(folder.parse_error(sample_sized("global: [4096]\n    virtual: true")),
                   "requires a work-group with a side of 'SIDE'; give that size as 'local'");
}

TEST_CASE("mistakes in a virtual kernel's sizes are refused where they stand")
{
    const CampaignFolder folder;
    for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
             {"global: []", "c.yaml:14:13: global is empty"},
             {"global: [4, n - 100]", "c.yaml:14:17: global must be at least 1"},
             {"global: [4]\n    local: [0]", "local must be at least 1"},
             {"global: [4, 4, 4, 4]\n    local: [2]", "as many dimensions as global: 4, not 1"},
             {"global: [4]\n    local: [2048]", "a work-group of 2048 passes the limit of 1024 items"},
             {"global: [n]\n    local: [1]\n    limits: {max_groups: [9, 9]}",
              "c.yaml:14:13: a size of 100 in work-groups of 1 cannot be folded"},
             {"global: [n]\n    limits: {max_groups: [9, 0]}", "c.yaml:15:30: max_groups must be at least 1"},
             {"global: [n]\n    limits: {max_groups: [9, 9, 9, 9]}", "max_groups takes 1, 2 or 3 numbers"},
             {"global: [n]\n    limits: {max_work_group_size: [9, 9]}", "takes one number, not 2"},
             {"global: [n]\n    limits: {max_group: 9}", "did you mean 'max_groups'?"}})
        CHECK_CONTAINS(folder.bind_error(sample_sized(keys + "\n    virtual: true")), message);

    CHECK_CONTAINS(folder.bind_error(sample_sized("global: [n]\n    virtual: yes")), "must be true or false");
    CHECK_CONTAINS(folder.bind_error(sample_sized("global: [2, 2, 2, 2]")), "'virtual: true' allows more");
    CHECK_CONTAINS(folder.bind_error(sample_sized("global: [n]\n    limits: {max_groups: 9}")),
                   "need 'virtual: true'");
    CHECK_CONTAINS(folder.bind_error(sample_verified_by("  kernels: [{source: k.cl, name: k, global: [n], "
                                                        "virtual: true, limits: {max_groups: block}}]\n")),
                   "cannot depend on the parameter 'block'");
}

TEST_CASE("an ordinary kernel may have functions of the same names, but cannot use Hone's")
{
    const CampaignFolder folder;
    const std::string user = "kernel void k(global float* y) { y[virtual_global_id(0)] = 1; }\n";
    folder.write("k.cl", user);
    CHECK_CONTAINS(folder.parse_error(sample_campaign),
                   "'k' uses virtual_global_id, so it needs 'virtual: true'");

    for (const std::string& source :
         {"size_t virtual_global_id(int d) { return get_global_id(d); }\n" + user,
          "#define virtual_global_id get_global_id\n" + user,
          "#ifdef VIRTUAL_SKIP_THREADS\n" + edited(user, "void k", "void j") + "#endif\nkernel void k() {}\n",
          std::string("kernel void k() { int virtual_local_id = 0; }\n")}) {
        folder.write("k.cl", source);
        CHECK(*folder.plan(sample_campaign).programs[0].source == "#line 1 \"k.cl\"\n" + source);
    }
}

TEST_CASE("a kernel that reaches the functions through a macro or a helper needs to be virtual too")
{
    const CampaignFolder folder;
    const std::string helpers = R"(
#define HERE virtual_global_id(0)
#define PLACE place
__attribute__((always_inline)) size_t place(int step) __attribute__((const));
__attribute__((always_inline)) size_t place(int step) { return step * HERE; }
size_t twice(void) { return place(2); }
size_t plain(void) { return get_global_id(0); }
kernel void other(global float* y) { y[twice()] = 1; }
)";
    const auto source_with = [&](const std::string& index) {
        return helpers + "kernel void k(global float* y) { int twice = 0; y[" + index + "] = 1; }\n";
    };
    for (const char* index : {"HERE", "place(1)", "PLACE(1)"}) {
        const auto source = folder.write("k.cl", source_with(index));
        CHECK_CONTAINS(folder.parse_error(sample_campaign),
                       "'k' uses virtual_global_id, so it needs 'virtual: true'");
        CHECK_CONTAINS(starter_campaign({.sources = {source}, .kernel = "k"}), "virtual: true");
    }
    CHECK_CONTAINS(starter_campaign({.sources = {folder.path() / "k.cl"}, .kernel = "other"}),
                   "virtual: true");

    // Behind an #if the compiler must be the one to refuse, so it gets no stand-ins.
    folder.write("k.cl", "#if 1\n" + source_with("place(1)") + "#endif\n");
    CHECK(!contains(*folder.plan(sample_campaign).programs[0].source, "hone_axis"));

    folder.write("k.cl", source_with("plain() + twice"));
    CHECK_CONTAINS(*folder.plan(sample_campaign).programs[0].source, "hone_axis");
}

TEST_CASE("virtual sizes are a part of the identity, and leave that of other campaigns as it was stored")
{
    const CampaignFolder folder;
    const auto identity = [&](const std::string& keys) {
        return folder.bind(sample_with("local: [block]", "local: [block]\n    " + keys))->info().identity;
    };
    const Named<std::string> ordinary = identity("");
    CHECK(ordinary.at("source") == "d92715e133307baf688a5c887ae63d5d");
    CHECK(ordinary.at("geometry") == "c788218dd145e8e3e129dcca06a181bb");
    CHECK(identity("virtual: false") == ordinary);
    CHECK(identity("virtual: true") != ordinary);

    const auto limited = identity("virtual: true\n    limits: {max_groups: [9, 9], max_work_group_size: 64}");
    CHECK(limited != identity("virtual: true"));
    CHECK(limited != identity("virtual: true\n    limits: {max_groups: [9, 8], max_work_group_size: 64}"));
    CHECK(limited == identity("limits: {max_work_group_size: 8 * 8, max_groups: [9,9]}\n    virtual: True"));
}

TEST_CASE("init makes a kernel virtual if it uses the functions")
{
    const CampaignFolder folder;
    const auto source = folder.write("sum.cl", group_sum_source);
    const std::string text = starter_campaign({.sources = {source}, .folder = folder.path()});
    CHECK_CONTAINS(text, "global: [n, n, n, n]");
    CHECK(text.find("VIRTUAL_") == std::string::npos);
    CHECK_CONTAINS(*folder.plan(text).programs[0].source, "hone_axis == 3 ? 8UL");
    CHECK(starter_campaign({.sources = {source}, .kernel = "plain_sum"}).find("virtual") ==
          std::string::npos);
}

}  // namespace
}  // namespace hone::detail
