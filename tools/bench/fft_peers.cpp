#include "fft_peers.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>

#include "base/os/system.hpp"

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

}  // namespace

FftRunner queue_runner(const FftJob& job, std::function<void()> start)
{
    return {std::move(start), [&job] { check(job.queue.finish(), "waiting for the queue"); },
            [&job](Bytes& bytes) {
                check(job.queue.enqueueReadBuffer(job.y, CL_TRUE, 0, bytes.size(), bytes.data()),
                      "reading y");
            }};
}

FftRunner cufft_runner(const FftJob& job)
{
    constexpr int complex_to_complex = 0x29, forward = -1;
    static const PeerLibrary cuda{"libcuda.so.1"};
    static const PeerLibrary cufft{"libcufft.so.12", "libcufft.so.11", "libcufft.so",
                                   "/usr/local/cuda/lib64/libcufft.so"};
    open_cuda_device(cuda, job.device.info);
    std::vector<std::shared_ptr<void>> owned;
    void *x = nullptr, *y = nullptr;
    for (void** address : {&x, &y}) {
        cuda("cuMemAlloc_v2", address, job.input.bytes.size());
        owned.push_back(cuda.on_release("cuMemFree_v2", *address));
    }
    cuda("cuMemcpyHtoD_v2", x, job.input.bytes.data(), job.input.bytes.size());
    std::vector<int> sides(job.sides.begin(), job.sides.end());
    int plan = 0, *dense = nullptr;
    const auto size = static_cast<int>(element_count(job.sides));
    cufft("cufftPlanMany", &plan, static_cast<int>(sides.size()), sides.data(), dense, 1, size, dense, 1,
          size, complex_to_complex, static_cast<int>(job.batch));
    owned.push_back(cufft.on_release("cufftDestroy", plan));
    return {[plan, x, y, owned] { cufft("cufftExecC2C", plan, x, y, forward); },
            [] { cuda("cuCtxSynchronize"); },
            [y](Bytes& bytes) { cuda("cuMemcpyDtoH_v2", bytes.data(), y, bytes.size()); }};
}

FftRunner clfft_runner(const FftJob& job)
{
    constexpr int out_of_place = 2, forward = -1;
    static const PeerLibrary clfft{"libclFFT.so.2", "libclFFT.so"};
    // It asks for clfftTeardown at exit, but that can corrupt the heap in 2.12.
    clfft("clfftSetup", nullptr);
    const std::vector<std::size_t> sides(job.sides.rbegin(), job.sides.rend());
    const auto handle = std::make_shared<std::size_t>();
    const std::size_t& plan = *handle;
    cl_command_queue queue = job.queue();
    clfft("clfftCreateDefaultPlan", handle.get(), job.device.context(), static_cast<int>(sides.size()),
          sides.data());
    // The second of a pair goes first, so the handle outlives the call that reads it.
    const std::pair owned(handle, clfft.on_release("clfftDestroyPlan", handle.get()));
    clfft("clfftSetPlanBatchSize", plan, job.batch);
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
        cl_mem x, y;
        std::uint64_t size_bytes;
        VkFFTApplication application{};
    };
    const std::shared_ptr<Held> held(new Held{job.device.device(), job.device.context(), job.queue(), job.x(),
                                              job.y(), job.input.bytes.size()},
                                     [](Held* gone) {
                                         deleteVkFFT(&gone->application);
                                         delete gone;
                                     });
    VkFFTConfiguration settings{};
    settings.FFTdim = job.sides.size();
    std::ranges::reverse_copy(job.sides, std::begin(settings.size));
    settings.numberBatches = job.batch;
    settings.makeForwardPlanOnly = settings.isInputFormatted = 1;
    settings.device = &held->device;
    settings.context = &held->context;
    settings.inputBuffer = &held->x;
    settings.buffer = &held->y;
    settings.inputBufferSize = settings.bufferSize = &held->size_bytes;
    const auto require = [](VkFFTResult result) {
        if (result != VKFFT_SUCCESS)
            throw Error(fmt::format("VkFFT returned {}", static_cast<int>(result)));
    };
    require(initializeVkFFT(&held->application, settings));
    return queue_runner(job, [held, require] {
        VkFFTLaunchParams launch{};
        launch.commandQueue = &held->queue;
        require(VkFFTAppend(&held->application, -1, &launch));
    });
}

#else

FftRunner vkfft_runner(const FftJob& /*job*/)
{
    throw Error("vkFFT.h was not there when this was built");
}

#endif

}  // namespace hone::detail
