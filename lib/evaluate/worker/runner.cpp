#include "evaluate/worker/runner.hpp"

#include <thread>

#include <fmt/format.h>

#include "backend/opencl/driver.hpp"

namespace hone::detail {
namespace {

double span_ms(const cl::Event& first, const cl::Event& last)
{
    check(last.wait(), "running the kernel");
    cl_ulong start_ns = 0, end_ns = 0;
    check(first.getProfilingInfo(CL_PROFILING_COMMAND_START, &start_ns), "running the kernel");
    check(last.getProfilingInfo(CL_PROFILING_COMMAND_END, &end_ns), "running the kernel");
    // A coarse timer can read zero, and a time of zero would make every rate infinite.
    return static_cast<double>(std::max(end_ns, start_ns + 1) - start_ns) / 1e6;
}

}  // namespace

Runner::Runner(const DeviceContext& device, Heartbeat heartbeat)
    : device_(device), heartbeat_(std::move(heartbeat))
{
    cl_int code = CL_SUCCESS;
    queue_ = cl::CommandQueue(device.context, device.device, CL_QUEUE_PROFILING_ENABLE, &code);
    check(code, "creating a queue");
}

void Runner::settle() const
{
    check(queue_.finish(), "preparing the buffers");
}

void Runner::enqueue(const Executable& executable, std::size_t launch, cl::Event* event) const
{
    const cl_int code = executable.enqueue(queue_(), launch, {}, event != nullptr ? &(*event)() : nullptr);
    if (code == CL_SUCCESS)
        return;
    // After a fault in an earlier kernel, every call fails.
    check(queue_.finish(), "running the kernel");
    const Launch& refused = executable.plan().launches[launch];
    throw LaunchRefused(
        code, fmt::format("launching '{}' on {} items{}", refused.kernel, spell_size(refused.global),
                          refused.local.empty() ? "" : " in groups of " + spell_size(refused.local)));
}

cl::Event Runner::start(const Executable& executable, std::size_t launch) const
{
    const bool is_compiling = driver_traits(device_.info).compiles_at_launch;
    beat(is_compiling ? Phase::compiling : Phase::running);
    cl::Event event;
    enqueue(executable, launch, &event);
    check(queue_.flush(), "running the kernel");
    if (is_compiling) {
        for (int pause_us = 50; event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING;
             pause_us = std::min(2 * pause_us, 2000))
            std::this_thread::sleep_for(std::chrono::microseconds(pause_us));
    }
    beat(Phase::running);
    return event;
}

double Runner::run_first(const Executable& executable) const
{
    double total_ms = 0;
    for (std::size_t launch = 0; launch < executable.plan().launches.size(); ++launch) {
        const cl::Event event = start(executable, launch);
        total_ms += span_ms(event, event);
    }
    check(queue_.finish(), "running the kernel");
    beat(Phase::working);
    return total_ms;
}

double Runner::run_timed(const Executable& executable) const
{
    beat(Phase::running);
    const std::size_t count = executable.plan().launches.size();
    cl::Event first, last;
    for (std::size_t launch = 0; launch < count; ++launch)
        enqueue(executable, launch, launch == 0 ? &first : launch + 1 == count ? &last : nullptr);
    return span_ms(first, count > 1 ? last : first);
}

void Runner::run_repeatedly(const Executable& executable, int count,
                            const std::function<void()>& prepare) const
{
    beat(Phase::running);
    for (int run = 0; run < count; ++run) {
        prepare();
        for (std::size_t launch = 0; launch < executable.plan().launches.size(); ++launch)
            enqueue(executable, launch, nullptr);
    }
    check(queue_.finish(), "running the kernel");
}

}  // namespace hone::detail
