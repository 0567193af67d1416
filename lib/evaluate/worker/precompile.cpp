#include "evaluate/worker/precompile.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "backend/opencl/driver.hpp"
#include "backend/opencl/memory.hpp"
#include "base/stopwatch.hpp"

namespace hone::detail {
namespace {

/// The least grid that gets the same code as the whole. False if that is still too large to run for nothing.
bool shrink_grid(Launch& launch, std::uint64_t wide_grid)
{
    if (launch.local.empty())
        return element_count(launch.global) <= wide_grid;
    const auto widest =
        static_cast<std::size_t>(std::ranges::max_element(launch.global) - launch.global.begin());
    const std::uint64_t side = launch.global[widest], group = launch.local[widest];
    launch.global = launch.local;
    if (side >= wide_grid)
        launch.global[widest] = std::min(side, (wide_grid / group + 1) * group);
    return true;
}

/// Zeroed pages that cost nothing until touched, with slack around them for kernels that overrun.
class ZeroedBuffer {
public:
    ZeroedBuffer(const DeviceContext& device, std::size_t size_bytes)
        : pages_(std::calloc(size_bytes + 2 * slack, 1))
    {
        if (!pages_)
            throw std::bad_alloc();
        auto* start = static_cast<char*>(pages_.get()) + slack;
        start -= reinterpret_cast<std::uintptr_t>(start) % 4096;
        cl_int code = CL_SUCCESS;
        buffer_ = cl::Buffer(device.context, CL_MEM_USE_HOST_PTR, std::max<std::size_t>(size_bytes, 1), start,
                             &code);
        check(code, "precompiling");
    }

    [[nodiscard]] cl_mem handle() const { return buffer_(); }

private:
    struct Free {
        void operator()(void* pages) const { std::free(pages); }
    };
    static constexpr std::size_t slack = 32 << 20;

    std::unique_ptr<void, Free> pages_;
    cl::Buffer buffer_;
};

bool finishes_soon(const cl::Event& event)
{
    for (const Stopwatch running; event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE;) {
        if (running.elapsed_ms() > 500)
            return false;
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return true;
}

}  // namespace

bool precompile(const DeviceContext& device, const Runner& runner, Plan plan, std::size_t program,
                const cl::Program& built)
{
    std::vector<Launch> slivers;
    for (Launch& launch : plan.launches)
        if (launch.program == program && shrink_grid(launch, driver_traits(device.info).wide_grid))
            slivers.push_back(std::move(launch));
    // Without an origin, typedefs are left for the measuring worker to look into.
    for (Launch& sliver : slivers)
        sliver.origin = {};
    plan.launches = std::move(slivers);

    const std::vector<cl::Program> programs(plan.programs.size(), built);
    Executable executable(device, std::move(plan), programs);
    // A sliver that is still running must keep its memory until the process is killed.
    static std::vector<ZeroedBuffer> buffers;
    static std::vector<ArgumentMemory> images;
    buffers.clear();
    images.clear();
    const auto& arguments = executable.plan().arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (arguments[index].kind == ArgumentKind::image)
            executable.bind(index,
                            images.emplace_back(device, runner.queue(), arguments[index], false).handle());
        else if (arguments[index].has_memory())
            executable.bind(index, buffers.emplace_back(device, arguments[index].size_bytes()).handle());
    }
    for (std::size_t launch = 0; launch < executable.plan().launches.size(); ++launch)
        if (!finishes_soon(runner.start(executable, launch)))
            return false;
    runner.settle();
    return true;
}

}  // namespace hone::detail
