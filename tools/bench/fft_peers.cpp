#include "fft_peers.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>

#include "backend/opencl/memory.hpp"
#include "base/os/system.hpp"
#include "base/stopwatch.hpp"
#include "plan/timing/statistics.hpp"

#if __has_include(<vkFFT.h>)
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#endif

namespace hone::detail {
namespace {

/// A library that is loaded at run time, whose functions return 0 or an error.
class PeerLibrary {
public:
    explicit PeerLibrary(std::initializer_list<const char*> names) : library_(*names.begin())
    {
        for (const char* name : names)
            if (!library_.is_loaded())
                library_ = SharedLibrary(name);
        if (!library_.is_loaded())
            throw Error(fmt::format("{} cannot be loaded", *names.begin()));
    }

    /// The function's parameters must have exactly the types of the arguments.
    template <class... Arguments>
    void operator()(const char* name, Arguments... arguments) const
    {
        auto* function = library_.find<int(Arguments...)>(name);
        if (const int code = function == nullptr ? -1 : function(arguments...); code != 0)
            throw Error(fmt::format("{} returned {}", name, code));
    }

    /// Calls the function when the last copy of the result goes.
    template <class Handle>
    [[nodiscard]] std::shared_ptr<void> on_release(const char* name, Handle handle) const
    {
        return {nullptr, [function = library_.find<int(Handle)>(name), handle](void*) { function(handle); }};
    }

private:
    SharedLibrary library_;
};

void open_cuda_device(const PeerLibrary& cuda, const Device& device)
{
    cuda("cuInit", 0U);
    int count = 0;
    cuda("cuDeviceGetCount", &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        int found = 0;
        std::array<char, 256> name{};
        cuda("cuDeviceGet", &found, ordinal);
        cuda("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), found);
        if (name.data() != device.name)
            continue;
        void* context = nullptr;
        cuda("cuDevicePrimaryCtxRetain", &context, found);
        cuda("cuCtxSetCurrent", context);
        return;
    }
    throw Error(fmt::format("CUDA has no device named {}", device.name));
}

FftRunner cufft_runner(const FftJob& job)
{
    constexpr int complex_to_complex = 0x29, real_to_complex = 0x2a, complex_to_real = 0x2c, forward = -1;
    static const PeerLibrary cuda{"libcuda.so.1"};
    static const PeerLibrary cufft{"libcufft.so.12", "libcufft.so.11", "libcufft.so",
                                   "/usr/local/cuda/lib64/libcufft.so"};
    open_cuda_device(cuda, job.device.info);
    std::vector<std::shared_ptr<void>> owned;
    void *x = nullptr, *y = nullptr;
    for (void** address : {&x, &y}) {
        cuda("cuMemAlloc_v2", address, address == &x ? job.input.size() : job.output_bytes());
        owned.push_back(cuda.on_release("cuMemFree_v2", *address));
    }
    cuda("cuMemcpyHtoD_v2", x, job.input.data(), job.input.size());
    const auto sides_of = [&](const Shape& shape) {
        const Shape sides = job.sides_of(shape);
        return std::vector<int>(sides.begin(), sides.end());
    };
    const FftProblem& problem = job.problem;
    std::vector<int> sides = sides_of(problem.shape);
    std::vector<int> x_sides = sides_of(problem.x_shape()), y_sides = sides_of(problem.y_shape());
    const int type = !problem.real_axis   ? complex_to_complex
                     : problem.is_inverse ? complex_to_real
                                          : real_to_complex;
    const auto batch = static_cast<int>(job.batch());
    // Without the arrays' own sides, it takes the batch for the outer axis and ignores the distances.
    const bool is_inner = job.has_inner_batch() && batch > 1;
    const int stride = is_inner ? batch : 1;
    int plan = 0;
    cufft("cufftPlanMany", &plan, static_cast<int>(sides.size()), sides.data(),
          is_inner ? x_sides.data() : nullptr, stride, 1, is_inner ? y_sides.data() : nullptr, stride, 1,
          type, batch);
    owned.push_back(cufft.on_release("cufftDestroy", plan));
    return {[plan, x, y, owned, type] {
                if (type == complex_to_complex)
                    cufft("cufftExecC2C", plan, x, y, forward);
                else
                    cufft(type == real_to_complex ? "cufftExecR2C" : "cufftExecC2R", plan, x, y);
            },
            [] { cuda("cuCtxSynchronize"); },
            [y](std::span<std::byte> bytes) { cuda("cuMemcpyDtoH_v2", bytes.data(), y, bytes.size()); }};
}

FftRunner clfft_runner(const FftJob& job)
{
    constexpr int out_of_place = 2, forward = -1;
    static const PeerLibrary clfft{"libclFFT.so.2", "libclFFT.so"};
    if (job.problem.real_axis || job.has_inner_batch())
        throw Error("not tried");
    // It asks for clfftTeardown at exit, but that can corrupt the heap in 2.12.
    clfft("clfftSetup", nullptr);
    const std::vector<std::size_t> sides(job.problem.shape.rbegin(), job.problem.shape.rend() - 1);
    const auto handle = std::make_shared<std::size_t>();
    const std::size_t& plan = *handle;
    cl_command_queue queue = job.queue();
    clfft("clfftCreateDefaultPlan", handle.get(), job.device.context(), static_cast<int>(sides.size()),
          sides.data());
    // The second of a pair goes first, so the handle outlives the call that reads it.
    const std::pair owned(handle, clfft.on_release("clfftDestroyPlan", handle.get()));
    clfft("clfftSetPlanBatchSize", plan, job.batch());
    clfft("clfftSetResultLocation", plan, out_of_place);
    clfft("clfftBakePlan", plan, 1U, &queue, nullptr, nullptr);
    return queue_runner(job, [plan, owned, &job] {
        clfft("clfftEnqueueTransform", plan, forward, 1U, &job.queue(), 0U, nullptr, nullptr, &job.x(),
              &job.y(), nullptr);
    });
}

#ifdef VKFFT_BACKEND

FftRunner vkfft_runner(const FftJob& job)
{
    // VkFFT keeps the addresses of all of these.
    struct Held {
        cl_device_id device;
        cl_context context;
        cl_command_queue queue;
        cl_mem signal, spectrum;
        std::uint64_t signal_bytes, spectrum_bytes;
        VkFFTApplication application{};
    };
    const FftProblem& problem = job.problem;
    const Shape sides = job.has_inner_batch() ? problem.shape : job.sides_of(problem.shape);
    if (job.has_inner_batch() && (problem.real_axis || sides.size() > 3))
        throw Error("it takes no such axes");
    const std::shared_ptr<Held> held(new Held{job.device.device(), job.device.context(), job.queue(), job.x(),
                                              job.y(), job.input.size(), job.output_bytes()},
                                     [](Held* gone) {
                                         deleteVkFFT(&gone->application);
                                         delete gone;
                                     });
    if (problem.is_inverse) {
        std::swap(held->signal, held->spectrum);
        std::swap(held->signal_bytes, held->spectrum_bytes);
    }
    VkFFTConfiguration settings{};
    settings.FFTdim = sides.size();
    std::ranges::reverse_copy(sides, std::begin(settings.size));
    settings.omitDimension[0] = job.has_inner_batch() ? 1 : 0;
    settings.numberBatches = job.has_inner_batch() ? 1 : job.batch();
    settings.performR2C = problem.real_axis ? 1 : 0;
    settings.inverseReturnToInputBuffer = problem.is_inverse ? 1 : 0;
    (problem.is_inverse ? settings.makeInversePlanOnly : settings.makeForwardPlanOnly) = 1;
    settings.isInputFormatted = 1;
    for (std::uint64_t axis = 0, step = 1; axis < 3; ++axis)
        settings.inputBufferStride[axis] = step *= std::max<std::uint64_t>(settings.size[axis], 1);
    settings.device = &held->device;
    settings.context = &held->context;
    settings.inputBuffer = &held->signal;
    settings.buffer = &held->spectrum;
    settings.inputBufferSize = &held->signal_bytes;
    settings.bufferSize = &held->spectrum_bytes;
    const auto require = [](VkFFTResult result) {
        if (result != VKFFT_SUCCESS)
            throw Error(fmt::format("VkFFT returned {}", static_cast<int>(result)));
    };
    require(initializeVkFFT(&held->application, settings));
    return queue_runner(job, [held, require, direction = problem.is_inverse ? 1 : -1] {
        VkFFTLaunchParams launch{};
        launch.commandQueue = &held->queue;
        require(VkFFTAppend(&held->application, direction, &launch));
    });
}

#else

FftRunner vkfft_runner(const FftJob& /*job*/)
{
    throw Error("vkFFT.h was not there when this was built");
}

#endif

}  // namespace

Shape FftJob::sides_of(const Shape& shape) const
{
    Shape sides;
    for (const std::size_t axis : problem.axes)
        sides.push_back(shape[axis]);
    return sides;
}

void FftJob::write_input() const
{
    check(queue.enqueueWriteBuffer(x, CL_TRUE, 0, input.size(), input.data()), "writing x");
}

FftPeers fft_peers_on(const std::string& device_type)
{
    return device_type == "gpu" ? FftPeers{{"cuFFT", cufft_runner}}
                                : FftPeers{{"clFFT", clfft_runner}, {"VkFFT", vkfft_runner}};
}

FftRunner queue_runner(const FftJob& job, std::function<void()> start)
{
    return {std::move(start), [&job] { check(job.queue.finish(), "waiting for the queue"); },
            [&job](std::span<std::byte> bytes) {
                check(job.queue.enqueueReadBuffer(job.y, CL_TRUE, 0, bytes.size(), bytes.data()),
                      "reading y");
            }};
}

void run_once(const FftRunner& runner, const FftJob& job, std::span<std::byte> result)
{
    fill_buffer(job.queue(), job.y(), Bytes(4), 0, result.size());
    runner.start();
    runner.finish();
    runner.read(result);
}

Named<double> times_ms(const Named<FftRunner>& runners, int runs_in_sample)
{
    constexpr int sample_count = 5;
    std::vector<std::vector<double>> samples(runners.size());
    for (int sample = 0; sample < sample_count; ++sample) {
        auto own = samples.begin();
        for (const auto& [name, runner] : runners) {
            runner.start();
            runner.finish();
            const Stopwatch stopwatch;
            for (int run = 0; run < runs_in_sample; ++run)
                runner.start();
            runner.finish();
            own++->push_back(stopwatch.elapsed_ms() / runs_in_sample);
        }
    }
    Named<double> times;
    for (const auto& entry : runners)
        times.set(entry.first, median(samples[times.size()]));
    return times;
}

}  // namespace hone::detail
