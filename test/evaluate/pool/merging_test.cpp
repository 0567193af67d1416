#include <algorithm>

#include <fmt/format.h>

#include "evaluate/pool/build_queue.hpp"
#include "evaluate/pool/pool.hpp"
#include "evaluate/pool/worker_link.hpp"
#include "support/arrays.hpp"
#include "support/evaluator_contract.hpp"

namespace hone::detail {
namespace {

/// The sizes of the builds of `count` programs, each of which takes what `time_ms` says.
std::vector<std::size_t> sizes_of(MergePolicy policy, std::size_t count, double (*time_ms)(std::size_t))
{
    std::vector<std::size_t> sizes;
    for (; count > 0; count -= sizes.back()) {
        sizes.push_back(policy.take(count));
        policy.saw_success(sizes.back(), time_ms(sizes.back()));
    }
    return sizes;
}

TEST_CASE("merged builds start small and end small, unless a kernel adds next to nothing")
{
    using Sizes = std::vector<std::size_t>;
    const auto large = [](std::size_t size) { return 100 + 270.0 * static_cast<double>(size); };
    const auto small = [](std::size_t size) { return 205 + 1.5 * static_cast<double>(size); };
    const Sizes tapering{1, 1, 2, 3, 4, 6, 8, 5, 4, 2, 2, 1, 1};
    CHECK(sizes_of({2, false}, 40, large) == tapering);
    CHECK(sizes_of({2, false}, 40, small) == Sizes{1, 1, 2, 3, 32, 1});
    CHECK(sizes_of({2, true}, 40, small) == tapering);
    // From the driver's cache, the same programs are asked for again.
    CHECK(sizes_of({2, false}, 40, [](std::size_t) { return 2.0; }) == tapering);
    CHECK(sizes_of({2, false}, 40, [](std::size_t) { return 9000.0; }).size() == 40);
}

TEST_CASE("a merged build takes its programs from all over the queue")
{
    const MergePolicy policy(15, false);
    CHECK(policy.stride(211, 8) == 30);
    CHECK(policy.stride(8, 8) == 1);
    CHECK(policy.stride(400, 8) == policy.stride(480, 8));
}

TEST_CASE("the last builds of a search are the smallest")
{
    BuildQueue queue(MergePolicy(2, false));
    const auto source = std::make_shared<std::string>();
    for (const auto& [tile, unroll] :
         {std::pair{"1", "1"}, {"2", "0"}, {"float", "3"}, {"4", "4"}, {"8", "-1"}})
        std::ignore = queue.order({.programs = {{source, {{"TILE", tile}, {"UNROLL", unroll}}}}}, {}, false);
    queue.put_largest_first(1);
    std::vector<std::string> tiles;
    while (queue.size() > 0)
        tiles.push_back(queue.take().orders.at(0).plan.programs[0].defines.at("TILE"));
    CHECK(tiles == std::vector<std::string>{"1", "4", "8", "float", "2"});
}

TEST_CASE("merging stops when it keeps failing, or the back end declines")
{
    for (const bool is_declined : {false, true}) {
        MergePolicy policy(1, false);
        policy.saw_success(policy.take(100), 300);
        policy.saw_failure(is_declined);
        CHECK((policy.take(100) == 1) == is_declined);
        policy.saw_failure(false);
        CHECK(policy.take(100) == 1);
    }
}

/// Jobs of one source with N = 0, 1, ..., whose kernel writes 1. It is a little off if its name has a prefix.
struct Family {
    Device device;
    MeasureSettings settings;
    std::shared_ptr<const std::string> source;
    std::shared_ptr<SharedWorkload> workload;
    std::unique_ptr<Pool> pool;

    Family()
    {
        const auto devices = discover_devices();
        device = *std::ranges::find(devices, "cpu", &Device::type);
    }

    void start(const std::string& statements, const std::string& options = "")
    {
        source = std::make_shared<std::string>(
            "kernel void k(global float* y) {\n*y = 1 + (sizeof __func__ > 2) / 1024.0f;\n" + statements +
            "\n}\nkernel void other(global float* y) { *y = 1; }");
        options_ = options;
        const Workload data{.expected = {{"y", array_with(Scalar::f32, {1})}},
                            .tolerances = {{"y", {.atol = 0.01}}}};
        workload = std::make_shared<SharedWorkload>([data] { return Workload(data); }, settings);
        pool = make_pool({.devices = {device}, .compilers = 1});
    }

    [[nodiscard]] Job job_for(int number, Task task = Task::measure) const
    {
        const Plan plan{.arguments = {{.name = "y", .shape = {1}, .role = Role::output}},
                        .programs = {{source, {{"N", std::to_string(number)}}, options_}},
                        .launches = {{.kernel = "k", .arguments = {0}, .global = {1}, .local = {1}}}};
        return {.id = static_cast<std::uint64_t>(number),
                .task = task,
                .candidates = {{{}, plan}},
                .workload = workload,
                .may_merge_builds = task == Task::measure};
    }

    /// With one compiler, the first is built alone, then 1 with 5, and then 2 with 3 and 4.
    std::vector<Outcome> measure_six()
    {
        std::vector<Outcome> outcomes(6);
        for (int number = 0; number < 6; ++number)
            pool->submit(job_for(number));
        for (int number = 0; number < 6; ++number) {
            const JobResult job_result = next_result(*pool);
            outcomes.at(job_result.id) = job_result.outcomes.at(0);
        }
        return outcomes;
    }

    static bool was_merged(const Outcome& outcome) { return outcome.observed.at("error_abs") > 0; }

private:
    std::string options_;
};

TEST_CASE_FIXTURE(Family,
                  "configurations share a build and are judged each by itself, and a finalist is built alone")
{
    start("if (N == 3) *y = 5;");
    const std::vector<Outcome> outcomes = measure_six();
    CHECK_FALSE(was_merged(outcomes[0]));
    CHECK(outcomes[3].status == Status::incorrect);
    for (const int number : {1, 2, 4})
        CHECK(was_merged(outcomes[number]));

    pool->expect_finalists({job_for(4).candidates[0].plan});
    for (const Job& job : {job_for(1, Task::race), job_for(2, Task::confirm), job_for(4, Task::check)}) {
        pool->submit(job);
        CHECK_FALSE(was_merged(next_result(*pool).outcomes.at(0)));
    }
}

TEST_CASE_FIXTURE(
    Family, "a configuration that fails, or crashes or hangs the compiler, costs its neighbours nothing")
{
    std::string fault, message;
    Status status = Status::compile_error;
    SUBCASE("an error")
    {
        fault = "nonsense;";
        message = ":4:1: use of undeclared identifier 'nonsense'";
    }
    SUBCASE("a crash of the compiler")
    {
        fault = "#define SAY(words) _Pragma(#words)\nSAY(clang __debug crash)";
        message = "the compiler ended with signal";
    }
    SUBCASE("a hang")
    {
        // It expands to 4^20 tokens, and keeps none of them.
        fault = "#define X0\n";
        for (int level = 1; level <= 20; ++level)
            fault += fmt::format("#define X{0} X{1} X{1} X{1} X{1}\n", level, level - 1);
        fault += "X20";
        settings.compile_seconds = 5;
        status = Status::timeout;
        message = "the build passed its limit";
    }
    SUBCASE("a crash of the kernel, which its compile worker meets first")
    {
        fault = "y[1L << 60] = 0;";
        status = Status::crashed;
    }
    start("#if N == 2\n" + fault + "\n#endif");
    const std::vector<Outcome> outcomes = measure_six();
    CHECK(outcomes[2].status == status);
    CHECK_CONTAINS(outcomes[2].message, message);
    for (const int number : {3, 4}) {
        REQUIRE_MESSAGE(outcomes[number].is_ok(), outcomes[number].message);
        CHECK(was_merged(outcomes[number]) == (status == Status::crashed));
    }
}

TEST_CASE_FIXTURE(Family, "a plan that launches another kernel of a merged program gets a build that has it")
{
    start("");
    REQUIRE(was_merged(measure_six()[3]));
    Job job = job_for(3);
    job.candidates[0].plan.launches[0].kernel = "other";
    pool->submit(job);
    CHECK(next_result(*pool).outcomes.at(0).verified);
}

TEST_CASE_FIXTURE(Family, "what the back end will not merge is built one by one")
{
    start("(void)__COUNTER__;");
    CHECK(std::ranges::none_of(measure_six(), was_merged));
}

}  // namespace
}  // namespace hone::detail
