#include <algorithm>

#include "base/os/command.hpp"
#include "base/os/system.hpp"
#include "campaign/campaign.hpp"
#include "routines/gemm/gemm_trial.hpp"
#include "routines/gemm/plan.hpp"
#include "routines/registry.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

using enum ElementType;

/// In the order of GemmPrecision.
constexpr std::array input_types{float16, float32, float64, int8, complex64, complex128};

void check_listed_shapes(GemmTrial trial)
{
    // m, n, k, and the batches of A and B.
    const std::vector<std::array<std::uint64_t, 5>> shapes{
        {15, 3, 17, 1, 1}, {122, 1000, 5, 1, 1}, {45, 40, 99, 1, 30}, {56, 44, 78, 12, 12},
        {9, 7, 11, 3, 1},  {1, 1, 1, 1, 1},      {5, 6, 0, 1, 1}};
    for (const auto& shape : shapes) {
        std::tie(trial.m, trial.n, trial.k, trial.batch_a, trial.batch_b) = std::tuple_cat(shape);
        trial.check();
    }
}

bool offers(const char* method, GemmPrecision precision)
{
    return std::ranges::count(gemm_parameters({precision}, tested_device().info)[0].values, Value(method)) >
           0;
}

/// A random shape, layout and configuration of one method. Aligned ones take the kernels' quick paths.
void check_random_case(std::uint64_t seed, std::uint64_t longest_side)
{
    Random random(seed);
    const auto precision = static_cast<GemmPrecision>(seed % input_types.size());
    const std::uint64_t grain = std::array{1, 1, 16, 128}[random.below(longest_side < 256 ? 3 : 4)];
    const auto side = [&] { return round_up(1 + random.below(longest_side), grain); };
    GemmTrial trial{.m = side(),
                    .n = side(),
                    .k = side(),
                    .batch_a = 1 + random.below(2),
                    .batch_b = 1 + random.below(2),
                    .type_a = input_types[seed % input_types.size()],
                    .layout = static_cast<unsigned>(random.below(4)),
                    .gap = grain == 1 ? random.below(4) : 16 * random.below(2),
                    .has_own_c = random.chance(0.5),
                    .options = {.alpha = 3, .beta = random.chance(0.5) ? 2 : 0}};
    const GemmProblem problem{precision,
                              trial.m,
                              trial.n,
                              trial.k,
                              1,
                              {.is_transposed = (trial.layout & 1) != 0},
                              {.is_transposed = (trial.layout & 2) != 0}};
    const Value::List methods = gemm_parameters(problem, tested_device().info)[0].values;
    const std::string method =
        methods[(seed + seed / input_types.size() * 2 + seed / 12) % methods.size()].as_text();
    const std::string text =
        read_file(source_path("configs/gemm.yaml")) + "parameters: {method: [" + method + "]}\n";
    const Space space = CampaignFile::parse(text, "gemm.yaml", {.routines = routine_kinds()})
                            .space(problem.variables(), tested_device().info);
    trial.options.config = space.values(space.sample(random));
    trial.check(seed);
}

TEST_CASE("gemm is right on the listed shapes in every type")
{
    for (unsigned i = 0; i < input_types.size(); ++i)
        check_listed_shapes({.type_a = input_types[i], .layout = i});
}

TEST_CASE("gemm follows orders, offsets, leading dimensions and strides, and writes nothing between rows")
{
    for (unsigned layout = 0; layout < 8; ++layout)
        GemmTrial{37, 70, 21, 2, 2, float32, float32, layout, 3, layout % 3 == 0, {.alpha = 0.5, .beta = 2}}
            .check();
}

TEST_CASE("the matrices of a batch may lie side by side")
{
    constexpr std::uint64_t side = 64, batch = 4;
    Random random(1);
    const TrialMatrix a({nullptr, side, batch * side, int8}, 0, random),
        b({nullptr, side, side, int8}, 0, random);
    const TrialMatrix d({nullptr, side, batch * side, int32}, 0, random),
        want({nullptr, side * batch, side, int32}, 0, random);
    const auto split = [&](Matrix wide) {
        wide.leading_dimension = std::exchange(wide.columns, side);
        wide.batch = batch;
        wide.batch_stride = side;
        return wide;
    };
    // The same memory is also one tall matrix.
    const cl::CommandQueue queue(tested_device().context, tested_device().device);
    gemm(queue, {a.view.buffer, side * batch, side, int8}, b.view, want.view, {.tile_width = 16});
    gemm(queue, split(a.view), b.view, split(d.view));
    CHECK(d.download(queue).bytes == want.download(queue).bytes);
}

TEST_CASE("a real operand meets a complex one, with complex factors")
{
    const GemmOptions options{.alpha = {1, 2}, .beta = {0.5, -1}};
    GemmTrial{19, 35, 13, 1, 2, float32, complex64, 0, 1, true, options}.check();
    GemmTrial trial{19, 35, 13, 2, 1, complex128, float64, 2, 0, false, options};
    trial.options.tile_width = 8;
    trial.check();
    trial.options.config = {{"pack_a", 1}, {"pack_b", 1}};
    trial.check();
    if (offers("mma", GemmPrecision::complex64)) {
        trial.options = options;
        trial.options.config = {{"method", "mma"}};
        trial.check();
        GemmTrial{19, 35, 13, 1, 2, float32, complex64, 0, 1, true, trial.options}.check();
    }
}

TEST_CASE("single precision keeps its bound over a long k that is not split")
{
    for (const char* method : {"tiled", "vector"})
        if (method == std::string_view("tiled") || tested_device().info.type != "gpu")
            GemmTrial{
                .m = 9, .n = 10, .k = 30001, .options = {.config = {{"method", method}, {"split_k", 1}}}}
                .check();
}

Configuration direct_config(int tile_m, int tile_n, int part_m, int part_n, int tile_k, int split_k = 1)
{
    return {{"method", "direct"}, {"tile_m", tile_m}, {"tile_n", tile_n}, {"part_m", part_m},
            {"part_n", part_n},   {"tile_k", tile_k}, {"unroll", 2},      {"split_k", split_k}};
}

TEST_CASE("the direct kernel is right however many work-items share a sum")
{
    const std::array configs{direct_config(8, 32, 4, 2, 1), direct_config(16, 2, 1, 2, 4, 3),
                             direct_config(2, 1, 2, 1, 64)};
    for (unsigned i = 0; i < input_types.size(); ++i)
        GemmTrial{37,
                  35,
                  301,
                  2,
                  1,
                  input_types[i],
                  input_types[i],
                  i,
                  i % 2,
                  true,
                  {.alpha = 3, .beta = 2, .config = configs[i % configs.size()]}}
            .check();
    GemmTrial{19, 3, 70, 1, 2, float32, complex64, 1, 1, true, {.alpha = {1, 2}, .config = configs[1]}}
        .check();
    GemmTrial{.m = 9, .n = 10, .k = 30001, .options = {.config = configs[0]}}.check();
    GemmTrial{.m = 5, .n = 6, .k = 0, .options = {.beta = 2, .config = configs[2]}}.check();
}

TEST_CASE("unpacked operands of any alignment are right on tensor cores" * doctest::test_suite("long"))
{
    if (!offers("mma_unpacked", GemmPrecision::f32)) {
        MESSAGE("not run: this device has no such tensor cores");
        return;
    }
    check_in_parts(0, 8, [](unsigned layout) {
        const Configuration config{{"method", "mma_unpacked"}, {"split_k", layout % 3 == 1 ? 2 : 1}};
        for (const ElementType type : {float16, float32, float64})
            for (const std::uint64_t gap : {1, 2, 5})
                GemmTrial{131 + layout,
                          70 + gap,
                          259 + layout,
                          2,
                          1,
                          type,
                          type,
                          layout,
                          gap,
                          layout < 4,
                          {.alpha = 3, .beta = layout % 2 == 0 ? 2 : 0, .config = config}}
                    .check();
    });
}

TEST_CASE("random configurations are right on random shapes")
{
    for (std::uint64_t seed = 0; seed < 6; ++seed)
        check_random_case(seed, 100);
}

TEST_CASE("the sample for Oclgrind" * doctest::skip())
{
    const Configuration tiled{{"pack_a", 1}, {"pack_b", 1}, {"split_k", 2}};
    const Configuration vector{
        {"method", "vector"}, {"part_m", 6}, {"part_n", 16}, {"pack_a", 1}, {"split_k", 2}};
    for (unsigned i = 0; i < input_types.size(); ++i) {
        GemmTrial trial{
            13, 18, 21, 1, 2, input_types[i], input_types[i], i, i % 2, true, {.beta = 2, .tile_width = 16}};
        trial.options.config = i % 3 == 0 ? tiled : i % 3 == 1 ? Configuration{} : vector;
        trial.check();
    }
    for (const Configuration& config : {direct_config(4, 8, 2, 2, 1), direct_config(4, 2, 2, 1, 32, 2)})
        GemmTrial{5, 3, 131, 1, 2, float32, float32, 1, 1, true, {.beta = 2, .config = config}}.check();
    GemmTrial{.m = 3, .n = 2, .k = 1035, .options = {.tile_width = 4}}.check();
    GemmTrial{.m = 20, .n = 12, .k = 12, .layout = 1, .options = {.tile_width = 16}}.check();
}

TEST_CASE("a sample has no bad access and no race under Oclgrind" * doctest::skip(!find_program("oclgrind")))
{
    check_under_oclgrind("test/test-gemm");
}

TEST_CASE("every type, layout and listed shape is right in both kinds of kernel" *
          doctest::test_suite("long"))
{
    check_in_parts(0, 8, [](unsigned layout) {
        for (const ElementType type : input_types)
            for (const std::uint64_t tile_width : {0, 16})
                check_listed_shapes(
                    {.type_a = type, .layout = layout, .options = {.tile_width = tile_width}});
    });
}

TEST_CASE("many random configurations are right on random shapes" * doctest::test_suite("long"))
{
    check_in_parts(6, 102, [](std::uint64_t seed) { check_random_case(seed, 300); });
}

TEST_CASE("wgmma is right where a work-group takes many shares" * doctest::test_suite("long"))
{
    if (!offers("wgmma", GemmPrecision::f16)) {
        MESSAGE("not run: this device has no wgmma");
        return;
    }
    check_in_parts(0, 8, [](unsigned layout) {
        const Configuration config{{"method", "wgmma"}, {"split_k", layout % 3 == 1 ? 2 : 1}};
        for (const ElementType type : {float16, int8}) {
            GemmTrial trial{24, 264, 144, 150, 1, type, type, layout, 16, layout < 4};
            trial.n += layout % 3 == 2 ? 1 : 0;
            trial.batch_b = layout % 2 == 0 ? trial.batch_a : 1;
            trial.options = {.alpha = 3, .beta = layout % 4 < 2 ? 2 : 0, .config = config};
            trial.check();
        }
        check_listed_shapes(
            {.type_a = layout < 4 ? float16 : int8, .layout = layout, .options = {.config = config}});
    });
}

}  // namespace
}  // namespace hone::detail
