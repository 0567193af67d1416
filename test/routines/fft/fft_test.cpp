#include <array>
#include <numeric>
#include <thread>

#include "backend/opencl/memory.hpp"
#include "routines/fft/fft_trial.hpp"
#include "routines/fft/tile.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {
namespace {

/// Lengths that are powers of two, over one to three axes, and batched to at most 2^20 elements.
std::vector<FftTrial> power_of_two_trials()
{
    std::vector<Shape> shapes;
    for (const int power : {3, 8, 9, 10, 11, 12, 13, 20})
        shapes.push_back({std::uint64_t{1} << power});
    for (const std::uint64_t rows : {16, 128, 256, 1024})
        for (const std::uint64_t columns : {16, 128, 256, 1024})
            shapes.push_back({rows, columns});
    for (const std::uint64_t planes : {16, 128, 1024})
        for (const std::uint64_t rows : {16, 128, 1024})
            for (const std::uint64_t columns : {16, 128, 1024})
                shapes.push_back({planes, rows, columns});
    std::vector<FftTrial> trials;
    for (const Shape& sides : shapes) {
        for (const std::uint64_t batch : {1, 16, 128, 1024, 4096}) {
            FftTrial trial{{batch}, std::vector<std::size_t>(sides.size())};
            trial.shape.insert(trial.shape.end(), sides.begin(), sides.end());
            std::iota(trial.axes.begin(), trial.axes.end(), 1);
            if (element_count(trial.shape) <= 1 << 20)
                trials.push_back(trial);
        }
    }
    return trials;
}

std::vector<FftTrial> mixed_trials()
{
    std::vector<FftTrial> trials{
        {{17, 200, 131}, {0, 1}}, {{7, 1000, 11}, {1, 2}}, {{15, 900, 57}, {0, 1, 2}}};
    for (const Shape& shape : std::vector<Shape>{{17, 16},
                                                 {177, 256},
                                                 {39, 16, 7},
                                                 {17, 16, 131},
                                                 {7, 1024, 11},
                                                 {5, 1024, 57},
                                                 {17, 15},
                                                 {17, 17},
                                                 {19, 4095},
                                                 {19, 4097},
                                                 {39, 31, 7},
                                                 {39, 33, 7},
                                                 {3, 255, 7},
                                                 {3, 257, 7}})
        trials.push_back({shape, {1}});
    return trials;
}

FftTrial random_trial(std::uint64_t seed, std::uint64_t max_elements)
{
    Random random(seed);
    FftTrial trial{.is_double = random.chance(0.3)};
    for (std::size_t rank = 1 + random.below(4); trial.shape.size() < rank;) {
        const auto room = static_cast<double>(max_elements) / static_cast<double>(element_count(trial.shape));
        trial.shape.push_back(
            static_cast<std::uint64_t>(std::pow(room, random.uniform(0, rank == 1 ? 1 : 0.8))));
    }
    random.shuffle(trial.shape);
    for (std::size_t axis = 0; axis < trial.shape.size(); ++axis)
        if (random.chance(0.6) || (axis + 1 == trial.shape.size() && trial.axes.empty()))
            trial.axes.push_back(axis);
    for (const auto& [name, values] : fft_parameters(trial.problem(), tested_device().info))
        trial.config.set(name, values[random.below(values.size())]);
    if (random.chance(0.4))
        trial.config.set("lanes", 1);
    if (trial.config.at("lanes") != 1)
        trial.config.set("item_elements", 16);
    return trial;
}

void check_both_precisions(FftTrial trial)
{
    for (const bool is_double : {false, true}) {
        trial.is_double = is_double;
        trial.check();
    }
}

TEST_CASE("a sample of the listed shapes is right")
{
    const std::vector<FftTrial> mixed = mixed_trials(), even = power_of_two_trials();
    for (std::size_t i = 0; i < mixed.size(); i += 2) {
        FftTrial trial = mixed[i];
        trial.is_double = i % 8 == 4;
        trial.check();
    }
    for (std::size_t i = 0; i < even.size(); i += 15)
        even[i].check();
    FftTrial{{1 << 20}, {0}}.check();
}

TEST_CASE("a sample of short lengths is right")
{
    for (const std::uint64_t length : {1, 2, 3, 29, 37, 60, 121, 127, 130})
        FftTrial{{11, length}, {1}, {}, length % 3 == 0}.check();
}

TEST_CASE("the kernels that a GPU would run are right")
{
    for (const FftTrial& trial : std::vector<FftTrial>{{{9001, 7}, {1}},
                                                       {{5, 511}, {1}},
                                                       {{3, 8192}, {1}},
                                                       {{2, 15, 15, 63}, {1, 2, 3}},
                                                       {{2, 513, 21}, {1}},
                                                       {{39, 33, 7}, {1}, {}, true},
                                                       {{2, 1 << 16}, {1}}})
        trial.as_on_gpu().check();
}

/// Checks that the defaults ask for at most `max_bytes` of local memory, and a group that the device allows.
void check_default_tiles(const FftProblem& problem, const Device& device, std::uint64_t max_bytes)
{
    INFO(fmt::format("{} over {} with {} bytes", problem.shape, problem.axes, max_bytes));
    const FftConfig tuning = default_fft_config(problem, device);
    for (const FftStep& step : fft_steps(problem, tuning)) {
        const FftTile tile = fft_tile(std::get<FftPass>(step), tuning, problem.type().size_bytes(), device);
        CHECK(tile.slots * problem.type().size_bytes() <= max_bytes);
        CHECK(tile.items <= device.max_work_group_size);
    }
}

TEST_CASE("the defaults fit other makers' GPUs, and leave older NVIDIAs room, on every listed shape")
{
    Device small = made_up_hopper(), large = small, ampere = small;
    small.compute_capability = large.compute_capability = 0;
    small.max_work_group_size = large.max_work_group_size = 256;
    small.local_mem_size = 32 << 10;
    large.local_mem_size = 64 << 10;
    ampere.compute_capability = 80;
    const std::vector<FftTrial> filling{{{3, 6144}, {1}}, {{3, 3072}, {1}}};  // 48 KiB in either precision
    for (const std::vector<FftTrial>& trials : {power_of_two_trials(), mixed_trials(), filling}) {
        for (FftTrial trial : trials) {
            for (const bool is_double : {false, true}) {
                trial.is_double = is_double;
                check_default_tiles(trial.problem(), small, 32 << 10);
                check_default_tiles(trial.problem(), large, 64 << 10);
                check_default_tiles(trial.problem(), ampere, (48 << 10) - 64);
            }
        }
    }
}

TEST_CASE("a NaN stays in its own transform")
{
    const FftTrial rows{{11, 37}, {1}};
    for (const FftTrial& trial : {rows, FftTrial{{11, 37}, {1}, {{"lanes", 1}}}}) {
        // The first line stands in for those past the end, and the last shares a vector with them.
        for (const std::size_t spoiled : {0, 10}) {
            Array signal = random_signal(trial.problem());
            const Array want = fft_reference(trial.problem(), signal);
            signal.set(2 * 37 * spoiled, NAN);
            const cl::CommandQueue queue = fft_queue();
            const cl::Buffer x = fft_upload(signal);
            Fft(queue, trial.options()).forward(x, x);
            const Array got = fft_download(queue, x, signal);
            std::size_t wrong = 0;
            for (std::size_t i = 0; i < got.scalar_count(); i += 2) {
                const double error = std::hypot(got.get(i) - want.get(i), got.get(i + 1) - want.get(i + 1));
                wrong += (i / 2 / 37 == spoiled ? std::isnan(error) : error < 1e-5) ? 0 : 1;
            }
            CHECK(wrong == 0);
        }
    }
}

TEST_CASE("long axes are split, and long primes padded, in either kind of kernel")
{
    for (const int lanes : {1, 4}) {
        const Configuration small{{"lanes", lanes}, {"local_kib", 4}, {"columns", 8}, {"radix", 8}};
        FftTrial{{3, 37 * 20, 3}, {1}, small}.check();
        FftTrial{{2, 263, 5}, {1, 2}, small, lanes == 1}.check();
    }
    FftTrial{{3, 1 << 13}, {1}, {{"local_kib", 4}, {"columns", 64}, {"twiddles", "computed"}}}.check();
}

TEST_CASE("a sample of random shapes, axes and configurations is right")
{
    for (std::uint64_t seed = 0; seed < 8; ++seed)
        random_trial(seed, 30000).check();
}

TEST_CASE("the sample for Oclgrind" * doctest::skip())
{
    for (const int lanes : {1, 4}) {
        const Configuration small{{"lanes", lanes}, {"local_kib", 4}, {"columns", 8}, {"radix", 8}};
        FftTrial{{3, 6, 10}, {1, 2}, small}.check();
        FftTrial{{7, 5, 9}, {1}, small, true}.check();
        FftTrial{{3, 37 * 8}, {1}, small}.check();
    }
    FftTrial{{263}, {0}, {{"lanes", 1}, {"local_kib", 4}}}.check();
}

TEST_CASE("a sample has no bad access and no race under Oclgrind" * doctest::skip(!find_program("oclgrind")))
{
    check_under_oclgrind("test/test-fft");
}

TEST_CASE("the GPU's sample for Oclgrind" * doctest::skip())
{
    for (const FftTrial& trial : std::vector<FftTrial>{{{301, 7}, {1}},
                                                       {{3, 511}, {1}},
                                                       {{2048}, {0}},
                                                       {{3, 9, 9, 5}, {1, 2, 3}},
                                                       {{2, 16, 37}, {1}},
                                                       {{3, 33, 7}, {1}, {}, true},
                                                       {{2, 41, 19}, {1}},
                                                       {{1 << 13}, {0}, {}, true}})
        trial.as_on_gpu().check();
}

TEST_CASE("a GPU's defaults have no bad access and no race under Oclgrind" * doctest::test_suite("long") *
          doctest::skip(!find_program("oclgrind")))
{
    check_under_oclgrind("test/test-fft", "the GPU's sample for Oclgrind");
}

TEST_CASE("every listed shape is right" * doctest::test_suite("long"))
{
    std::ranges::for_each(power_of_two_trials(), check_both_precisions);
    std::ranges::for_each(mixed_trials(), check_both_precisions);
}

TEST_CASE("every listed shape is right with the kernels that a GPU would run" * doctest::test_suite("long"))
{
    for (const std::vector<FftTrial>& trials : {power_of_two_trials(), mixed_trials()}) {
        for (FftTrial trial : trials) {
            trial.is_double = trial.shape[0] == 16 || trial.shape[0] == 39;
            trial.as_on_gpu().check();
        }
    }
}

TEST_CASE("every length up to 130 is right" * doctest::test_suite("long"))
{
    check_in_parts(1, 131, [](std::uint64_t length) {
        check_both_precisions({{11, length}, {1}});
        FftTrial{{301, length}, {1}}.as_on_gpu().check();
    });
}

TEST_CASE("very long axes are right" * doctest::test_suite("long"))
{
    const Shape lengths{1 << 23, 1594323, 1000003, 1021 * 1031};
    check_in_parts(0, 4, [&](std::size_t i) { check_both_precisions({{lengths[i]}, {0}}); });
}

TEST_CASE("2^31 elements are transformed, on a device that can hold them" * doctest::test_suite("long"))
{
    using Complex = std::complex<float>;
    constexpr std::uint64_t n = max_fft_elements, size_bytes = n * sizeof(Complex);
    if (tested_device().info.max_alloc_size < size_bytes) {
        MESSAGE("not run: this device holds less than 16 GiB in a buffer");
        return;
    }
    const cl::CommandQueue queue = fft_queue();
    const cl::Buffer x = make_buffer(tested_device(), size_bytes, "x");
    for (const std::uint64_t length : {n, std::uint64_t{1024}}) {
        // An impulse near the end, whose transform is a wave in the last line.
        const Complex one = 1;
        fill_buffer(queue(), x(), Bytes(4), 0, size_bytes);
        queue.enqueueWriteBuffer(x, CL_TRUE, size_bytes - 7 * sizeof one, sizeof one, &one);
        Fft(queue, {.shape = {n / length, length}, .axes = {1}}).forward(x, x);
        Random random(length);
        for (int i = 0; i < 200; ++i) {
            const std::uint64_t k = length - 1 - (i == 0 ? 0 : random.below(length));
            Complex got;
            queue.enqueueReadBuffer(x, CL_TRUE, (n - length + k) * sizeof got, sizeof got, &got);
            CHECK(std::abs(got - Complex(root_of_unity(k * (length - 7), length))) < 2e-6);
        }
    }
}

TEST_CASE("random shapes, axes and configurations are right" * doctest::test_suite("long"))
{
    check_in_parts(100, 250, [](std::uint64_t seed) { random_trial(seed, 200000).check(); });
}

/// Several passes through scratch memory.
struct SplitFft {
    FftTrial trial{{4, 1024}, {1}, {{"local_kib", 4}}};
    Array signal = random_signal(trial.problem());
    Array want = fft_reference(trial.problem(), signal);
    cl::CommandQueue queue = fft_queue();
    Fft fft{queue, trial.options()};
};

TEST_CASE_FIXTURE(SplitFft, "a transform waits for events and gives its own, on an out-of-order queue too")
{
    const cl::CommandQueue unordered = fft_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const Fft plan(unordered, trial.options());
    const cl::Buffer x = fft_upload(Array::zeros(signal.type, signal.shape)), y = fft_upload(signal);
    cl::UserEvent gate(tested_device().context);
    const std::vector<cl::Event> gates{gate};
    cl::Event written, done;
    unordered.enqueueWriteBuffer(x, CL_FALSE, 0, signal.bytes.size(), signal.bytes.data(), &gates, &written);
    plan.forward(x, y, {.after = {&written(), 1}, .done = &done()});
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
    gate.setStatus(CL_COMPLETE);
    REQUIRE(done.wait() == CL_SUCCESS);
    CHECK(relative_error(fft_download(unordered, y, signal), want) < 1e-6);
}

TEST_CASE_FIXTURE(SplitFft, "threads share one plan, in both directions")
{
    std::array<cl::Buffer, 4> buffers;
    {
        std::vector<std::jthread> threads;
        threads.reserve(buffers.size());
        for (cl::Buffer& buffer : buffers)
            threads.emplace_back([copy = fft, x = buffer = fft_upload(signal)] {
                for (int round = 0; round < 5; ++round) {
                    copy.forward(x, x);
                    copy.inverse(x, x);
                }
                copy.forward(x, x);
            });
    }
    for (const cl::Buffer& buffer : buffers)
        CHECK(relative_error(fft_download(queue, buffer, signal), want) < 11 * 1e-6);
}

TEST_CASE_FIXTURE(SplitFft, "a plan that was moved from says so")
{
    const Fft taker = std::move(fft);
    const cl::Buffer x = fft_upload(signal);
    CHECK_CONTAINS(error_of([&] { fft.forward(x, x); }), "moved from");
    CHECK_CONTAINS(error_of([&] { fft.inverse(x, x); }), "moved from");
    CHECK_CONTAINS(error_of([&] { (void)fft.choice(); }), "moved from");
    taker.forward(x, x);
    CHECK(relative_error(fft_download(queue, x, signal), want) < 1e-6);
}

TEST_CASE_FIXTURE(SplitFft, "the host's own memory need not be aligned for vectors")
{
    std::vector<float> memory(signal.scalar_count() + 1);
    std::ranges::copy(signal.as<float>(), memory.begin() + 1);
    const cl::Buffer x(tested_device().context, CL_MEM_USE_HOST_PTR, signal.bytes.size(), &memory[1]);
    fft.forward(x, x);
    CHECK(relative_error(fft_download(queue, x, signal), want) < 1e-6);
}

TEST_CASE_FIXTURE(SplitFft, "a buffer that cannot serve is refused, with nothing enqueued")
{
    const cl::Context& context = tested_device().context;
    const std::size_t size = signal.bytes.size();
    const cl::Buffer good = fft_upload(signal), small(context, 0, size - 1);
    const auto refusal = [&](const cl::Buffer& x, const cl::Buffer& y) {
        return error_of([&] { fft.inverse(x, y); });
    };
    CHECK_CONTAINS(refusal(small, good), "x needs a buffer of 32768 bytes, but has one of 32767");
    CHECK_CONTAINS(refusal(good, small), "y needs a buffer of 32768 bytes");
    CHECK_CONTAINS(refusal({}, good), "x has no buffer");
    CHECK_CONTAINS(refusal(good, {context, CL_MEM_READ_ONLY, size}), "CL_MEM_READ_ONLY");
    CHECK_CONTAINS(refusal(good, {context, CL_MEM_WRITE_ONLY, size}), "CL_MEM_WRITE_ONLY");
    CHECK_CONTAINS(refusal({cl::Context(tested_device().device), 0, size}, good), "another context");
    CHECK(relative_error(fft_download(queue, good, signal), signal) == 0);

    cl::Buffer whole(context, 0, 2 * size);
    const auto part = [&](std::size_t offset) {
        const cl_buffer_region region{offset, size};
        return whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    };
    CHECK_CONTAINS(refusal(whole, part(size / 2)), "x and y overlap");
    CHECK_CONTAINS(refusal(part(size), part(size / 2)), "x and y overlap");
    CHECK(refusal(part(0), part(size)) == "no error");
    queue.finish();
}

TEST_CASE("bad options are named")
{
    const std::vector<std::pair<FftOptions, std::string>> cases{
        {{}, "'shape' is empty"},
        {{{4, 0}}, "'shape[1]' must be a whole number from 1 up, not 0"},
        {{{4, 4}, {1, 0, 1}}, "axis 1 is repeated"},
        {{{4, 4}, {2}}, "axis 2 is out of range"},
        {{{4, 4}, {-1}}, "axis -1 is out of range"},
        {{{4}, {}, ElementType::float32}, "complex64 or complex128"},
        {{{1 << 16, 1 + (1 << 15)}}, "more than 2^31 elements"},
        {{{1 << 30, 1 << 30, 16}}, "more than 2^31 elements"},
        {{{~std::uint64_t{0}}}, "a side of 18446744073709551615"},
        {{{1 << 11, 1000003}, {1}}, "padded to"},
        {{.shape = {4}, .config = {{"radix", 3}}}, "3 is not among the values of 'radix'"},
        {{.shape = {4}, .config = {{"block", 3}}}, "no parameter 'block'"}};
    const cl::CommandQueue queue = fft_queue();
    for (const auto& entry : cases)
        CHECK_CONTAINS(error_of([&] { (void)Fft(queue, entry.first); }), entry.second);
    CHECK_CONTAINS(error_of([] { (void)Fft(nullptr, {{4}}); }), "no command queue");
}

}  // namespace
}  // namespace hone::detail
