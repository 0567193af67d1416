#include <thread>

#include "routines/fft/tensor_trial.hpp"

namespace hone::detail {
namespace {

/// With the kernels of this device, and with those of a GPU.
void check_real(TensorTrial trial)
{
    trial.is_real = true;
    trial.check_both_directions();
    trial.as_on_gpu().check_both_directions();
}

TEST_CASE("real transforms of even and odd lengths are right, alone and with other axes")
{
    check_real({.shape = {11, 64}, .axes = {1}});
    check_real({.shape = {3, 6, 10}, .axes = {1, 2}, .norm = FftNorm::ortho});
    check_real({.shape = {4, 9, 3}, .axes = {0, 1}, .is_double = true});
    check_real({.shape = {74, 5}, .axes = {1, 0}, .norm = FftNorm::forward});
}

TEST_CASE("a real axis that no tile holds is split, or padded if it has a long prime")
{
    const Configuration small{{"lanes", 1}, {"local_kib", 4}, {"columns", 8}, {"radix", 8}};
    TensorTrial{.shape = {2, 1200}, .axes = {1}, .is_real = true, .config = small}.check_both_directions();
    TensorTrial{.shape = {2, 526}, .axes = {0, 1}, .is_real = true, .config = small}.check_both_directions();
    TensorTrial{.shape = {263, 2}, .axes = {0}, .x = {{5, 2}, 3}, .y = {{3, 1}, 1}, .config = small}.check();
}

TEST_CASE("a padded real image is transformed in place")
{
    check_real({.shape = {37, 12}, .axes = {0, 1}, .x = {{14, 1}, 4}, .y = {{7, 1}, 2}, .is_in_place = true});
}

TEST_CASE("windows of a signal may overlap, and one row may stand for many")
{
    TensorTrial{.shape = {9, 16}, .axes = {1}, .is_real = true, .x = {{3, 1}}}.check();
    TensorTrial{.shape = {9, 16}, .axes = {1}, .x = {{0, 1}}}.check();
}

TEST_CASE("the strided sample for Oclgrind" * doctest::skip())
{
    check_real({.shape = {3, 6, 10}, .axes = {1, 2}});
    check_real({.shape = {5, 9}, .axes = {1}, .x = {{-11, 1}, 44}, .y = {{1, 6}}});
    check_real({.shape = {5, 74}, .axes = {1}, .x = {{76, 1}}, .y = {{38, 1}}, .is_in_place = true});
}

TEST_CASE("real and strided transforms have no bad access and no race under Oclgrind" *
          doctest::skip(!find_program("oclgrind")))
{
    check_under_oclgrind("test/test-fft", "the strided sample for Oclgrind");
}

/// Two rows of four real numbers, and their spectra.
struct RealRows {
    using Floats = std::vector<float>;

    static cl::Buffer buffer_of(Floats values)
    {
        return {tested_device().context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data()};
    }

    [[nodiscard]] Floats read(const cl::Buffer& buffer) const
    {
        Floats values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(float));
        cl::copy(queue, buffer, values.begin(), values.end());
        return values;
    }

    const Floats signal{1, 2, 3, 4, 0, 8, 0, 0}, spectrum{10, 0, -2, 2, -2, 0, 8, 0, 0, -8, -8, 0};
    cl::CommandQueue queue = fft_queue();
    cl::Buffer reals = buffer_of(signal), halves = buffer_of(Floats(12));
    Tensor x{reals(), {2, 4}, ElementType::float32}, y{halves(), {2, 3}};
};

TEST_CASE_FIXTURE(RealRows, "an inverse ignores the imaginary parts of the first and the last frequency")
{
    const cl::Buffer spoiled = buffer_of({10, NAN, -2, 2, -2, 1e30F, 8, 5, 0, -8, -8, NAN});
    const cl::Buffer result = buffer_of(Floats(8));
    fft(queue, {spoiled(), {2, 3}}, {result(), {2, 4}, ElementType::float32}, {.axes = {1}, .inverse = true});
    CHECK(read(result) == signal);
}

TEST_CASE_FIXTURE(RealRows, "an Fft takes a real signal there and back, with its scaling")
{
    const Fft plan(queue, {.shape = {2, 4}, .axes = {1}, .real = true, .norm = FftNorm::none});
    plan.forward(reals, halves);
    CHECK(read(halves) == spectrum);
    plan.inverse(halves, reals);
    CHECK(read(reals) == Floats{4, 8, 12, 16, 0, 32, 0, 0});
    CHECK_CONTAINS(error_of([&] { plan.forward(halves, halves); }), "to transform in place, give hone::fft");
    CHECK_CONTAINS(error_of([&] { (void)Fft(queue, {.shape = {4}, .inverse = true}); }), "at each call");
}

TEST_CASE_FIXTURE(RealRows, "a call waits for events without blocking, and gives its own")
{
    cl::UserEvent gate(tested_device().context);
    cl::Event done;
    fft(queue, x, y, {.axes = {1}, .after = {&gate(), 1}, .done = &done()});
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
    gate.setStatus(CL_COMPLETE);
    REQUIRE(done.wait() == CL_SUCCESS);
    CHECK(read(halves) == spectrum);
}

TEST_CASE_FIXTURE(RealRows, "threads share one size's kernels, each at its own offset")
{
    const cl::Buffer all = buffer_of(Floats(60));
    {
        std::vector<std::jthread> threads;
        for (std::uint64_t i = 1; i < 5; ++i)
            threads.emplace_back([&, i] {
                fft(queue, x, {.buffer = all(), .shape = {2, 3}, .offset = 6 * i}, {.axes = {1}});
            });
    }
    Floats want(12);
    for (int i = 1; i < 5; ++i)
        want.insert(want.end(), spectrum.begin(), spectrum.end());
    CHECK(read(all) == want);
}

TEST_CASE_FIXTURE(RealRows, "arrays that cannot serve are refused, with nothing enqueued")
{
    using enum ElementType;
    const auto refusal = [&](const Tensor& from, const Tensor& to, const FftOptions& options = {}) {
        return error_of([&] { fft(queue, from, to, options); });
    };
    CHECK_CONTAINS(refusal(x, {halves(), {2, 4}}),
                   "y must have the shape [2, 3] for a real signal of [2, 4]");
    CHECK_CONTAINS(refusal(x, y, {.axes = {1, 0}}), "y must have the shape [2, 4]");
    CHECK_CONTAINS(refusal(y, x), "y is real, which only an inverse");
    CHECK_CONTAINS(refusal(x, y, {.inverse = true}), "x is real, but an inverse");
    CHECK_CONTAINS(refusal(x, {halves(), {2, 3}, complex128}), "the same precision");
    CHECK_CONTAINS(refusal({reals(), {2, 4}, int32}, y), "the type of x must be");
    CHECK_CONTAINS(refusal(y, y, {.real = true}), "both complex");
    CHECK_CONTAINS(refusal(x, y, {.shape = {8}}), "the option 'shape' is [8]");
    CHECK_CONTAINS(refusal({reals(), {2, 4}, float32, {1}}, y), "x has 2 sides, but 1 strides");
    CHECK_CONTAINS(refusal({reals(), {2, 4}, float32, {5, 1}}, y),
                   "x needs a buffer of 36 bytes, but has one of 32");
    CHECK_CONTAINS(refusal(x, {halves(), {2, 3}, complex64, {}, 1}), "y needs a buffer of 56 bytes");
    CHECK_CONTAINS(refusal(x, {halves(), {2, 3}, complex64, {}, ~std::uint64_t{0}}), "y needs a buffer of");
    CHECK_CONTAINS(refusal({reals(), {2, 4}, float32, {-4, 1}, 3}, y), "need an offset of 4, not 3");
    CHECK_CONTAINS(refusal({reals(), {2, 4}, float32, {INT64_MIN, 1}}, y), "reach further than any buffer");
    CHECK_CONTAINS(refusal(x, {halves(), {2, 3}, complex64, {2, 1}}), "elements of y may overlap");
    CHECK_CONTAINS(refusal({halves(), {2, 4}, float32}, y), "x and y overlap");
    CHECK_CONTAINS(refusal({halves(), {2, 3}, complex64, {1, 2}}, y), "x and y overlap");
    CHECK(read(halves) == Floats(12));
    CHECK(read(reals) == signal);
}

}  // namespace
}  // namespace hone::detail
