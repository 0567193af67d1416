#include <algorithm>
#include <thread>

#include "base/os/system.hpp"
#include "routines/gemm/gemm_trial.hpp"
#include "routines/gemm/matrices.hpp"
#include "routines/gemm/plan.hpp"
#include "routines/registry.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

using enum ElementType;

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
