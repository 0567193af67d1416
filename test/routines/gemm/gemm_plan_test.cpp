#include <algorithm>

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
