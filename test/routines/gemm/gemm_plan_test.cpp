#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "routines/gemm/defaults.hpp"
#include "routines/gemm/made_up_device.hpp"
#include "routines/gemm/plan.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

TEST_CASE("a plan at the class of each offset, once moved, is the plan at those offsets")
{
    Random random(1);
    const Device hopper{.name = "NVIDIA H100",
                        .vendor = "NVIDIA",
                        .type = "gpu",
                        .compute_units = 132,
                        .compute_capability = 90};
    for (int trial = 0; trial < 400; ++trial) {
        GemmProblem problem{static_cast<GemmPrecision>(random.below(6)), 256, 256, 1024, 1,
                            {.is_transposed = random.chance(0.5)}};
        problem.make_dense();
        GemmProblem reduced = problem;
        for (const auto operand : {&GemmProblem::a, &GemmProblem::b, &GemmProblem::c, &GemmProblem::d}) {
            (problem.*operand).offset = random.below(1000) << random.below(7);
            (reduced.*operand).offset = offset_class((problem.*operand).offset);
        }
        const GemmConfig config{static_cast<GemmMethod>(trial % 6),
                                128,
                                128,
                                64,
                                64,
                                8,
                                4,
                                3,
                                1,
                                random.below(2),
                                random.below(2),
                                1 + random.below(2)};
        Plan moved = gemm_plan(reduced, config, hopper);
        move_operands(Plan(moved), problem, [&](std::size_t index, std::span<const std::byte> value) {
            moved.arguments[index].value.assign(value.begin(), value.end());
        });
        Plan direct = gemm_plan(problem, config, hopper);
        // The sum of a split product has a place for B, which it does not read.
        for (Plan* plan : {&moved, &direct})
            if (Argument& last = plan->arguments.back(); last.name == "sum_geometry")
                std::fill_n(&last.value[3 * sizeof(std::uint64_t)], sizeof(std::uint64_t), std::byte{});
        CHECK(digest_of(moved) == digest_of(direct));
    }
}

TEST_CASE("more work-groups than a kernel can count are refused")
{
    GemmProblem problem{.m = 1 << 20, .n = 1 << 20};
    problem.make_dense();
    CHECK_CONTAINS(error_of([&] { (void)gemm_plan(problem, square_gemm_config(16), {}); }),
                   "4294967296 work-groups");
}

GemmProblem dense(GemmPrecision precision, std::uint64_t m, std::uint64_t n, std::uint64_t k)
{
    GemmProblem problem{precision, m, n, k};
    problem.make_dense();
    return problem;
}

Device h100()
{
    Device device = made_up_device("gpu", 90);
    device.name = "NVIDIA H100";
    return device;
}

TEST_CASE("at any shape the default is in the searched space, and each method has one that can run")
{
    Random random(1);
    const auto side = [&] { return static_cast<std::uint64_t>(std::exp(random.uniform(0, 10))); };
    for (const Device& device :
         {made_up_device("gpu", 0, 64), made_up_device("gpu", 0), made_up_device("gpu", 86), h100()}) {
        for (int trial = 0; trial < 300; ++trial) {
            GemmProblem problem{static_cast<GemmPrecision>(trial % 6),
                                side(),
                                side(),
                                side() - 1,
                                1 + random.below(2),
                                {.is_transposed = random.chance(0.5)},
                                {.is_transposed = random.chance(0.5)}};
            problem.make_dense();
            INFO(to_string(problem.variables()), " with groups of ", device.max_work_group_size);
            const Configuration values = default_gemm_config(problem, device).values();
            CHECK(unknown_value(gemm_parameters(problem, device), values).value_or("") == "");
            for (const Rule& rule : gemm_rules(problem, device))
                CHECK(breach_of(rule, values).value_or("") == "");
            const Value::List methods = gemm_parameters(problem, device)[0].values;
            for (const Value& name : methods) {
                const GemmMethod method = GemmConfig::of({{"method", name}}).method;
                const GemmConfig config = default_gemm_config(problem, device, {method});
                if (device.compute_capability == 90) {
                    CHECK(config.method == method);
                    CHECK(gemm_obstacle(config, problem, device).value_or("") == "");
                }
            }
        }
    }
}

TEST_CASE("untuned, a small product takes one launch, a thin one no copy, and a long one every unit")
{
    const auto plan_of = [](const GemmProblem& problem, const Device& device) {
        return gemm_plan(problem, default_gemm_config(problem, device), device);
    };
    for (const Device& device : {made_up_device("gpu", 0), h100()}) {
        for (const auto precision : {GemmPrecision::f16, GemmPrecision::f32, GemmPrecision::f64}) {
            CHECK(plan_of(dense(precision, 101, 103, 105), device).launches.size() == 1);
            CHECK(plan_of(dense(precision, 9001, 1, 9001), device).launches.at(0).kernel == "gemm");
            const Launch deep = plan_of(dense(precision, 64, 64, 1000001), device).launches.at(0);
            CHECK(2 * deep.global[0] / deep.local[0] >= device.compute_units);
        }
    }
    CHECK(default_gemm_config(dense(GemmPrecision::f16, 8001, 8001, 8001), h100()).method ==
          GemmMethod::wgmma);
}

TEST_CASE("wgmma needs a recent driver, and launches no more work-groups than fit at once")
{
    Device device = made_up_device("gpu", 90);
    GemmProblem problem{GemmPrecision::int8, 4096, 4096, 64, 1, {}, {.is_transposed = true}};
    problem.make_dense();
    const GemmConfig tuning = default_gemm_config(problem, device);
    REQUIRE(tuning.method == GemmMethod::wgmma);
    const Plan plan = gemm_plan(problem, tuning, device);
    REQUIRE(plan.launches.size() == 1);
    CHECK(plan.launches[0].global[0] == device.compute_units * plan.launches[0].local[0]);
    device.driver = "550.54.15";
    CHECK(default_gemm_config(problem, device).method == GemmMethod::mma);
}

TEST_CASE("tensor cores take a complex product as a real one, unless its sides would overflow")
{
    const Device device = made_up_device("gpu", 90);
    GemmProblem problem{GemmPrecision::complex128, 64, 96, 32};
    problem.make_dense();
    const GemmConfig tuning{GemmMethod::mma, 64, 64, 32, 32};
    const Plan plan = gemm_plan(problem, tuning, device);
    REQUIRE(plan.launches.size() == 2);
    CHECK(plan.arguments[plan.launches[0].arguments[2]].shape == Shape{1, 192, 32});
    CHECK(plan.launches[1].global[0] == 3 * tuning.items());
    CHECK_FALSE(gemm_obstacle(tuning, problem, device));
    problem.k = 1 << 30;
    CHECK(gemm_obstacle(tuning, problem, device));
}

}  // namespace
}  // namespace hone::detail
