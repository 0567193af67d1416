#include <algorithm>
#include <thread>

#include "base/os/command.hpp"
#include "base/os/system.hpp"
#include "campaign/campaign.hpp"
#include "routines/gemm/gemm_trial.hpp"
#include "routines/gemm/matrices.hpp"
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

struct SmallProduct {
    Random random{1};
    TrialMatrix a{{nullptr, 4, 5}, 0, random}, b{{nullptr, 5, 6}, 0, random}, d{{nullptr, 4, 6}, 0, random};
    GemmOptions options;
    cl::CommandQueue queue{tested_device().context, tested_device().device};

    [[nodiscard]] std::string error() const
    {
        return error_of([&] { gemm(queue, a.view, b.view, d.view, options); });
    }
};

TEST_CASE_FIXTURE(SmallProduct, "matrices that do not fit are refused")
{
    std::string expected;
    const auto refuses = [&](const char* text) { expected = text; };
    SUBCASE("inner sides")
    {
        b.view.rows = 4, refuses("A is 4 x 5 and B is 4 x 6");
    }
    SUBCASE("result")
    {
        d.view = d.view.transposed(), refuses("D is 6 x 4, but the product is 4 x 6");
    }
    SUBCASE("batch")
    {
        a.view.batch = 2, refuses("A has a batch of 2, but D of 1");
    }
    SUBCASE("leading dimension")
    {
        a.view.leading_dimension = 4, refuses("leading dimension of A is 4, less than its 5 columns");
    }
    SUBCASE("buffer")
    {
        b.view.offset = 1, refuses("B needs a buffer of 124 bytes, but has one of 120");
    }
    SUBCASE("no buffer")
    {
        a.view.buffer = nullptr, refuses("A has no buffer");
    }
    SUBCASE("input types")
    {
        a.view.type = float16, refuses("no product of float16 and float32");
    }
    SUBCASE("result type")
    {
        d.view.type = int32, refuses("D is int32, but the product of float32 and float32 is float32");
    }
    SUBCASE("complex factor")
    {
        options.alpha = {1, 1}, refuses("alpha must be real");
    }
    SUBCASE("in place")
    {
        a.view.buffer = d.view.buffer, refuses("D overlaps A");
    }
    SUBCASE("a C that is only a part of D")
    {
        a.view.rows = d.view.rows = 2, options.c = d.view, options.beta = 1;
        d.view.batch = 2, refuses("C starts where D does");
    }
    SUBCASE("results that overlap")
    {
        d.view.batch = 2, d.view.batch_stride = 0, refuses("the matrices of D overlap");
    }
    SUBCASE("a distance that would wrap")
    {
        a.view.leading_dimension = std::uint64_t{1} << 62, refuses("A needs a buffer of");
    }
    SUBCASE("a side past 2^31")
    {
        a.view.columns = b.view.rows = (std::uint64_t{1} << 32) + 5,
        refuses("k is 4294967301, and may be at most");
    }
    SUBCASE("a tile too wide")
    {
        options.tile_width = 1024, refuses("a tile of 1024 x 1024 needs 16384 work-items");
    }
    SUBCASE("an odd tile")
    {
        options.tile_width = 12, refuses("powers of two");
    }
    SUBCASE("a misspelt parameter")
    {
        options.config = {{"splitk", 2}}, refuses("did you mean 'split_k'");
    }
    SUBCASE("a method for other hardware")
    {
        options.config = {{"method", "wgmma"}}, refuses("'wgmma' is not offered");
    }
    CHECK_CONTAINS(error(), expected);
    CHECK(d.download(queue).bytes == d.host.bytes);
}

TEST_CASE("a device without double precision is named")
{
    CHECK_CONTAINS(error_of([] {
                       return routine_kinds().at("gemm").make(
                           GemmProblem{GemmPrecision::complex128}.variables(), {.name = "Acme G1"});
                   }),
                   "Acme G1 has no double precision");
}

TEST_CASE("elements past 2^31 are reached" * doctest::test_suite("long"))
{
    // Only the pages that are touched take memory.
    constexpr std::uint64_t pitch = (std::uint64_t{1} << 30) + 16;
    const cl::Context& context = tested_device().context;
    cl_int code = CL_SUCCESS;
    const cl::Buffer a(context, CL_MEM_READ_WRITE, 2 * pitch + 16, nullptr, &code);
    if (code != CL_SUCCESS) {
        MESSAGE("not run: the device has no buffer of 2 GiB");
        return;
    }
    const cl::Buffer b(context, CL_MEM_READ_WRITE, 16), d(context, CL_MEM_READ_WRITE, 12);
    const cl::CommandQueue queue(context, tested_device().device);
    queue.enqueueFillBuffer(b, cl_char{2}, 0, 16);
    // Written and not filled: NVIDIA's context did not survive a fill this far into a buffer.
    for (std::uint64_t row = 0; row < 3; ++row)
        queue.enqueueWriteBuffer(a, CL_TRUE, row * pitch, 16,
                                 Bytes(16, static_cast<std::byte>(row + 1)).data());
    for (const std::uint64_t tile_width : {0, 16}) {
        queue.enqueueFillBuffer(d, 0, 0, 12);
        gemm(queue, {a(), 3, 16, int8, Order::row_major, pitch}, {b(), 16, 1, int8}, {d(), 3, 1, int32},
             {.tile_width = tile_width});
        std::array<int, 3> sums{};
        queue.enqueueReadBuffer(d, CL_TRUE, 0, 12, sums.data());
        CHECK(sums == std::array{32, 64, 96});
    }
}

TEST_CASE_FIXTURE(SmallProduct, "gemm waits for events and gives one, even with nothing to compute")
{
    for (const std::uint64_t rows : {4, 0}) {
        a.view.rows = d.view.rows = rows;
        cl::UserEvent gate(tested_device().context);
        cl::Event done;
        gemm(queue, a.view, b.view, d.view, {.after = {&gate(), 1}, .done = &done()});
        queue.flush();
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE);
        gate.setStatus(CL_COMPLETE);
        CHECK(done.wait() == CL_SUCCESS);
    }
    CHECK(d.download(queue).bytes != d.host.bytes);
}

TEST_CASE_FIXTURE(SmallProduct, "a call that waits for an event does not hold up another queue")
{
    // Packing needs scratch memory.
    options.config = {{"pack_a", 1}, {"pack_b", 1}};
    const TrialMatrix other_d({nullptr, 4, 6}, 0, random);
    const cl::CommandQueue other(tested_device().context, tested_device().device);
    cl::UserEvent gate(tested_device().context);
    cl::Event done;
    gemm(queue, a.view, b.view, d.view, {.config = options.config, .after = {&gate(), 1}});
    gemm(other, a.view, b.view, other_d.view, {.config = options.config, .done = &done()});
    other.flush();
    const auto is_done = [&] { return done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE; };
    for (int i = 0; i < 3000 && !is_done(); ++i)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    CHECK(is_done());
    gate.setStatus(CL_COMPLETE);
    CHECK(d.download(queue).bytes == other_d.download(other).bytes);
}

TEST_CASE("the application's own memory need not be aligned for vectors")
{
    alignas(64) std::array<float, 1 + 64> ones{}, sums{};
    ones.fill(1);
    const cl::Context& context = tested_device().context;
    const cl::Buffer a(context, CL_MEM_USE_HOST_PTR, 64 * sizeof(float), &ones[1]),
        d(context, CL_MEM_USE_HOST_PTR, 64 * sizeof(float), &sums[1]);
    const cl::CommandQueue queue(context, tested_device().device);
    gemm(queue, {a(), 8, 8}, {a(), 8, 8}, {d(), 8, 8}, {.tile_width = 8});
    std::vector<float> got(64);
    queue.enqueueReadBuffer(d, CL_TRUE, 0, 256, got.data());
    CHECK(got == std::vector<float>(64, 8));

    const GemmProblem problem = read_gemm_call(context(), {a(), 8, 8}, {a(), 8, 8}, {d(), 8, 8}, {}).problem;
    const Plan plan = gemm_plan(problem, square_gemm_config(8), {});
    for (const char* name : {"A_ALIGNED", "B_ALIGNED", "D_ALIGNED"})
        CHECK(plan.programs[0].defines.at(name) == "0");
}

TEST_CASE("a tile may be forced without its method, whichever the size would take")
{
    const Configuration tile{{"tile_m", 32}, {"tile_n", 32}, {"part_m", 4}, {"part_n", 4}};
    GemmTrial{.m = 300, .n = 1, .k = 200, .options = {.config = tile}}.check();
}

TEST_CASE("a method may be forced without its other parameters")
{
    for (const char* method : {"tiled", "direct"})
        GemmTrial{.m = 20, .n = 70, .k = 9, .options = {.config = {{"method", method}}}}.check();
}

TEST_CASE("threads may share a size, and the cache may be cleared between calls")
{
    const auto work = [](std::uint64_t seed) {
        for (std::uint64_t i = 0; i < 10; ++i)
            GemmTrial{40, 70, 30}.check(seed + i);
    };
    {
        const std::jthread other(work, 100);
        work(200);
    }
    clear_routine_cache();
    GemmTrial{40, 70, 30}.check();
}

}  // namespace
}  // namespace hone::detail
