#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "backend/opencl/build.hpp"
#include "backend/opencl/comparer.hpp"
#include "backend/opencl/describe.hpp"
#include "backend/opencl/devices.hpp"
#include "backend/opencl/memory.hpp"
#include "backend/opencl/merged_program.hpp"
#include "backend/opencl/module.hpp"
#include "backend/opencl/signature.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view running = "running the kernel";

class OpenClBackend : public Backend {
public:
    explicit OpenClBackend(int index) : device_(open_device(index))
    {
        cl_int code = CL_SUCCESS;
        queue_ = cl::CommandQueue(device_.context, device_.device, CL_QUEUE_PROFILING_ENABLE, &code);
        check(code, "creating a queue");
        comparer_ = make_opencl_comparer(device_, queue_);
    }

    [[nodiscard]] const Device& device() const override { return device_.info; }

    [[nodiscard]] BuildResult build(const Program& program, const std::string& options,
                                    std::span<const std::byte> binary) const override
    {
        const Build build =
            build_program(device_, program, fmt::format("{} {}", signature_option, options), binary);
        if (build.is_ok())
            return {module_of(device_, build.program, build.signatures), build.log};
        return {.log = build.explanation(), .has_bad_options = build.code == CL_INVALID_BUILD_OPTIONS};
    }

    [[nodiscard]] std::optional<Program> merge(std::span<const Program> programs,
                                               std::span<const std::string> kernels) const override
    {
        return driver_traits(device()).gains_by_merging ? merge_programs(programs, kernels) : std::nullopt;
    }

    [[nodiscard]] ProgramDescription describe(const Program& program,
                                              const std::string& kernel) const override
    {
        return describe_program(device_, program, kernel);
    }

    [[nodiscard]] Program probe_program(std::uint64_t number) const override
    {
        return {std::make_shared<std::string>(
            fmt::format("kernel void probe(global ulong* out) {{ out[get_global_id(0)] = {}UL + "
                        "(ulong)sqrt((float)*out); }}",
                        number))};
    }

    std::unique_ptr<Memory> allocate(const Argument& argument, std::size_t margin_bytes) override
    {
        return std::make_unique<OpenClMemory>(device_, queue_, argument, margin_bytes);
    }

    std::unique_ptr<Memory> allocate_lazily(const Argument& argument) override
    {
        constexpr std::size_t slack = 32 << 20;
        const std::shared_ptr<void> pages(std::calloc(argument.size_bytes() + 2 * slack, 1), std::free);
        if (!pages)
            throw std::bad_alloc();
        auto* start = static_cast<char*>(pages.get()) + slack;
        start -= reinterpret_cast<std::uintptr_t>(start) % 4096;
        return std::make_unique<OpenClMemory>(device_, queue_, argument, 0,
                                              std::shared_ptr<void>(pages, start));
    }

    void begin_run() override
    {
        stretches_.clear();
        last_ = cl::Event();
    }

    void launch(const Kernel& kernel, const Launch& launch, RunPlace place) override
    {
        cl::Event event;
        const bool needs_event =
            place.is_last || place.starts_stretch || place.ends_stretch || is_batch_full();
        const cl_int code = enqueue_launch(queue_(), kernel, launch, {}, needs_event ? &event() : nullptr);
        if (code != CL_SUCCESS) {
            // After a fault in an earlier kernel, every call fails.
            finish(running);
            const ClError error(
                code, fmt::format("launching '{}' on {} items{}", launch.kernel, spell_size(launch.global),
                                  launch.local.empty() ? "" : " in groups of " + spell_size(launch.local)));
            throw LaunchRefused(error.cause(), error.what());
        }
        note(event, place);
    }

    void fill(const Argument& argument, void* handle, std::span<const std::byte> element,
              RunPlace place) override
    {
        note(fill_buffer(queue_(), static_cast<cl_mem>(handle), element, 0, argument.size_bytes()), place);
    }

    void copy(const Argument& argument, void* from, void* to, RunPlace place) override
    {
        note(copy_memory(queue_(), argument, static_cast<cl_mem>(from), static_cast<cl_mem>(to)), place);
    }

    void read_back(void* handle, std::size_t offset, std::span<std::byte> content) override
    {
        read_buffer(queue_(), static_cast<cl_mem>(handle), offset, content);
    }

    Progress progress() override
    {
        check(queue_.flush(), running);
        const cl_int status =
            last_() != nullptr ? last_.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() : CL_COMPLETE;
        return status > CL_RUNNING    ? Progress::waiting
               : status == CL_RUNNING ? Progress::running
                                      : Progress::done;
    }

    std::vector<double> stretches_ms() override
    {
        if (last_() != nullptr)
            check(last_.wait(), running);
        std::vector<double> times;
        for (const auto& [first, last] : stretches_) {
            cl_ulong start_ns = 0, end_ns = 0;
            check(first.getProfilingInfo(CL_PROFILING_COMMAND_START, &start_ns), running);
            check(last.getProfilingInfo(CL_PROFILING_COMMAND_END, &end_ns), running);
            times.push_back(static_cast<double>(std::max(end_ns, start_ns) - start_ns) / 1e6);
        }
        return times;
    }

    void finish(std::string_view doing) override { check(queue_.finish(), doing); }

    DeviceComparer* comparer() override { return comparer_.get(); }

    [[nodiscard]] std::array<unsigned char, 16> uuid() const override
    {
        std::array<unsigned char, CL_UUID_SIZE_KHR> bytes{};
        clGetDeviceInfo(device_.device(), CL_DEVICE_UUID_KHR, bytes.size(), bytes.data(), nullptr);
        return bytes;
    }

private:
    [[nodiscard]] bool is_batch_full() const
    {
        constexpr std::size_t batch_commands = 4096;
        return batched_ == batch_commands;
    }

    void note(const cl::Event& event, RunPlace place)
    {
        if (place.starts_stretch)
            stretches_.emplace_back(event, event);
        else if (place.ends_stretch)
            stretches_.back().second = event;
        if (place.is_last)
            last_ = event;
        // A driver keeps each command until it has run. Waiting for the batch before this one bounds that
        // memory, and never leaves the device idle.
        if (!is_batch_full()) {
            ++batched_;
            return;
        }
        batched_ = 0;
        if (const cl::Event earlier = std::exchange(batch_end_, event); earlier() != nullptr)
            check(earlier.wait(), running);
    }

    DeviceContext device_;
    cl::CommandQueue queue_;
    std::vector<std::pair<cl::Event, cl::Event>> stretches_;
    cl::Event last_, batch_end_;
    std::size_t batched_ = 0;
    std::unique_ptr<DeviceComparer> comparer_;
};

}  // namespace

BackendKind opencl_backend()
{
    return {.list_devices = describe_all_devices,
            .open = [](const Device& listed) -> std::unique_ptr<Backend> {
                return std::make_unique<OpenClBackend>(listed.index);
            },
            .find_faults = find_driver_faults};
}

}  // namespace hone::detail
