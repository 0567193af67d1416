#include <numeric>

#include "routines/fft/fft_trial.hpp"
#include "routines/fft/plan.hpp"
#include "routines/fft/tile.hpp"

namespace hone::detail {
namespace {

std::vector<FftStep> steps_on_hopper(const FftProblem& problem)
{
    return fft_steps(problem, default_fft_config(problem, made_up_hopper()));
}

TEST_CASE("a large GPU makes few passes over the data")
{
    const std::vector<std::pair<Shape, std::size_t>> cases{
        {{8192}, 1},       {{128, 128}, 1},      {{16, 16, 16}, 1}, {{17, 17, 65}, 1}, {{4097}, 1},
        {{1024, 1024}, 2}, {{128, 128, 128}, 2}, {{511, 511}, 2},   {{1 << 20}, 2},    {{1024 * 1021}, 2}};
    for (const auto& [sides, passes] : cases) {
        FftProblem problem{sides};
        for (std::size_t axis = 0; axis < sides.size(); ++axis)
            problem.axes.push_back(axis);
        CHECK_MESSAGE(steps_on_hopper(problem).size() == passes, fmt::format("{}", problem.shape));
    }
}

TEST_CASE("real and strided arrays cost a large GPU no pass of their own, and a call builds one program")
{
    const std::vector<std::pair<Shape, std::size_t>> cases{{{32768}, 1},  {{10007}, 1},      {{128, 256}, 1},
                                                           {{63, 63}, 1}, {{1080, 1920}, 2}, {{511, 511}, 2}};
    for (const auto& [sides, passes] : cases) {
        for (const bool is_inverse : {false, true}) {
            FftProblem problem{sides, std::vector<std::size_t>(sides.size()), is_inverse, false,
                               sides.size() - 1};
            std::iota(problem.axes.begin(), problem.axes.end(), 0);
            FftLayouts layouts = FftLayouts::dense(problem);
            layouts.x.strides.front() += 3;
            layouts.y.has_offset = true;
            const Plan plan = FftPlanner(problem, made_up_hopper(), layouts)
                                  .plan(default_fft_config(problem, made_up_hopper()));
            CHECK_MESSAGE(plan.launches.size() == passes, fmt::format("{}", sides));
            CHECK(plan.programs.size() == 1);
        }
    }
}

TEST_CASE("Bluestein's method pads to a smooth length, of at least 2n - 2")
{
    const auto padded = [](std::uint64_t length) {
        return std::get<FftPass>(steps_on_hopper({{length}, {0}}).front()).padded;
    };
    CHECK(padded(4097) == 8192);
    CHECK(padded(513) == 513);
    CHECK(padded(1031) >= 2060);
    CHECK(padded(1031) < 2400);
}

TEST_CASE("every tile fits a small device, whatever the configuration")
{
    Device device = made_up_hopper();
    device.type = "accelerator";
    device.compute_capability = 0;
    device.local_mem_size = 16 << 10;
    device.max_work_group_size = 48;
    Random random(1);
    for (int round = 0; round < 200; ++round) {
        const FftProblem problem{{1 + random.below(40), 1 + random.below(3000), 1 + random.below(20)},
                                 {1, 2},
                                 false,
                                 round % 2 == 0};
        Configuration values;
        for (const auto& [name, offered] : fft_parameters(problem, device))
            values.set(name, offered[random.below(offered.size())]);
        INFO(fmt::format("{}, {}", problem.shape, to_string(values)));
        const FftConfig tuning = FftConfig::of(values);
        for (const FftStep& step : fft_steps(problem, tuning)) {
            if (const auto* pass = std::get_if<FftPass>(&step)) {
                const FftTile tile = fft_tile(*pass, tuning, problem.type().size_bytes(), device);
                CHECK(tile.slots * tile.lanes * problem.type().size_bytes() <= device.local_mem_size);
                CHECK(tile.items <= device.max_work_group_size);
            }
        }
    }
}

TEST_CASE("padding spreads the work-items of a power of two over every bank")
{
    const FftProblem problem{{1024, 8192}, {1}};
    FftConfig tuning = default_fft_config(problem, made_up_hopper());
    const auto fewest_banks = [&] {
        std::size_t fewest = 16;
        const auto pass = std::get<FftPass>(steps_on_hopper(problem).front());
        for (const FftStage& stage : fft_tile(pass, tuning, 8, made_up_hopper()).stages) {
            REQUIRE(stage.walk.front().base >= 16);
            fewest = std::min<std::size_t>(fewest, 16 / std::gcd(stage.walk.front().slot, 16));
        }
        return fewest;
    };
    CHECK(fewest_banks() == 16);
    tuning.padding = 0;
    CHECK(fewest_banks() == 1);
}

TEST_CASE("a pass of many short stages is not unrolled, since it would take long to build")
{
    const FftProblem problem{{10874}, {0}};
    const auto unrolls = [&](std::uint64_t radix) {
        const FftConfig tuning{.radix = radix, .item_elements = 32, .local_kib = 200};
        return FftPlanner(problem, made_up_hopper()).plan(tuning).programs.front().defines.at("UNROLLS");
    };
    CHECK(unrolls(4) == "0");
    CHECK(unrolls(32) == "1");
}

TEST_CASE("an untuned call unrolls only a single pass over short lines, and a tuned one runs what was tuned")
{
    const auto unrolls = [](const Shape& sides, std::uint64_t columns) {
        const FftProblem problem{sides, {0, 1}};
        FftConfig config = default_fft_config(problem, made_up_hopper());
        config.columns = columns;
        const Plan plan = FftPlanner(problem, made_up_hopper(), FftLayouts::dense(problem)).plan(config);
        return plan.programs.at(0).source->find("#define UNROLLS 1") != std::string::npos;
    };
    CHECK(unrolls({4, 31}, 16));
    CHECK_FALSE(unrolls({1, 10007}, 16));
    CHECK_FALSE(unrolls({2048, 2048}, 16));
    CHECK(unrolls({2048, 2048}, 32));
}

TEST_CASE("2^31 elements make a plan whose grids and counts fit 32 bits")
{
    for (const FftProblem& problem : {FftProblem{{max_fft_elements}, {0}}, FftProblem{{1 << 30, 2}, {1}}}) {
        const Plan plan =
            FftPlanner(problem, made_up_hopper()).plan(default_fft_config(problem, made_up_hopper()));
        for (const Launch& launch : plan.launches) {
            const Argument& lines = plan.arguments[launch.arguments[3]];
            const auto length = std::stod(plan.programs[launch.program].defines.at("LENGTH"));
            CHECK(Array{lines.type, {1}, lines.value}.get(0) * length == 0x1p31);
            CHECK(launch.global[0] < max_fft_elements);
        }
    }
}

}  // namespace
}  // namespace hone::detail
