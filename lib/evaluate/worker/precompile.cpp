#include "evaluate/worker/precompile.hpp"

#include <algorithm>
#include <thread>

#include "backend/driver.hpp"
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

struct StillRunning : std::exception {};

void await_briefly(Backend& backend)
{
    for (const Stopwatch running; backend.progress() != Backend::Progress::done;) {
        if (running.elapsed_ms() > 500)
            throw StillRunning();
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
}

}  // namespace

bool precompile(const Runner& runner, Plan plan, std::size_t program,
                const std::shared_ptr<const Module>& built)
{
    Backend& backend = runner.backend();
    std::vector<Launch> slivers;
    for (Launch& launch : plan.launches)
        if (launch.program == program && shrink_grid(launch, driver_traits(backend.device()).wide_grid))
            slivers.push_back(std::move(launch));
    plan.launches = std::move(slivers);
    plan.steps.clear();

    const Modules modules(plan.programs.size(), built);
    Executor executor(std::move(plan), modules);
    // A sliver that is still running must keep its memory until the process is killed.
    static std::vector<std::unique_ptr<Memory>> memory;
    memory.clear();
    const auto& arguments = executor.plan().arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index)
        if (arguments[index].has_memory())
            executor.bind_memory(index,
                                 memory.emplace_back(backend.allocate_lazily(arguments[index]))->handle());
    try {
        runner.run_first(executor, RunPart::whole, [&] { await_briefly(backend); });
    } catch (const StillRunning&) {
        return false;
    }
    return true;
}

}  // namespace hone::detail
