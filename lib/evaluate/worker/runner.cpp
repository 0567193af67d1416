#include "evaluate/worker/runner.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "backend/driver.hpp"
#include "plan/timing/statistics.hpp"

namespace hone::detail {
namespace {

/// Times each command alone, and tells compiling at a launch from running.
class FirstRun : public Stream {
public:
    FirstRun(const Runner& runner, const std::function<void()>& on_started)
        : runner_(runner), backend_(runner.backend()), driver_(driver_traits(backend_.device())),
          on_started_(on_started)
    {
    }

    void begin_run() override { backend_.begin_run(); }

    void launch(const Kernel& kernel, const Launch& launch, RunPlace place) override
    {
        if (!is_new(kernel, launch)) {
            backend_.launch(kernel, launch, {});
            return note(launch.kernel, place);
        }
        collect();
        runner_.beat(driver_.compiles_at_launch ? Phase::compiling : Phase::running);
        backend_.launch(kernel, launch, {});
        for (int pause_us = 50;
             driver_.compiles_at_launch && backend_.progress() == Backend::Progress::waiting;
             pause_us = std::min(2 * pause_us, 2000))
            std::this_thread::sleep_for(std::chrono::microseconds(pause_us));
        runner_.beat(Phase::running);
        if (on_started_)
            on_started_();
        note(launch.kernel, place);
    }

    void fill(const Argument& argument, void* handle, std::span<const std::byte> element,
              RunPlace place) override
    {
        backend_.fill(argument, handle, element, {});
        note("fill " + argument.name, place);
    }

    void copy(const Argument& argument, void* from, void* to, RunPlace place) override
    {
        backend_.copy(argument, from, to, {});
        note("copy to " + argument.name, place);
    }

    void read_back(void* handle, std::size_t offset, std::span<std::byte> content) override
    {
        backend_.read_back(handle, offset, content);
    }

    RunProfile finish()
    {
        collect();
        for (KernelShare& kernel : profile_.kernels)
            kernel.share = profile_.timed_ms > 0 ? kernel.share / profile_.timed_ms : 0;
        return std::move(profile_);
    }

private:
    /// Whether the driver may compile for it. Each such launch starts the time limit anew, so a loop has few.
    bool is_new(const Kernel& kernel, const Launch& launch)
    {
        constexpr std::size_t max_shapes = 32;
        std::set<std::tuple<Shape, bool, bool>>& shapes = shapes_[&kernel];
        return shapes.size() < max_shapes &&
               shapes
                   .emplace(launch.local.empty() ? launch.global : launch.local,
                            std::ranges::max(launch.global) >= driver_.wide_grid,
                            std::ranges::any_of(launch.offset, std::identity{}))
                   .second;
    }

    void note(const std::string& name, RunPlace place)
    {
        constexpr std::size_t max_waiting = 1024;
        std::vector<KernelShare>& kernels = profile_.kernels;
        auto kernel = std::ranges::find(kernels, name, &KernelShare::name);
        if (place.is_timed && kernel == kernels.end())
            kernel = kernels.insert(kernel, {name});
        waiting_.push_back(place.is_timed ? std::optional<std::size_t>(kernel - kernels.begin())
                                          : std::nullopt);
        if (waiting_.size() == max_waiting)
            collect();
    }

    /// Until the run is finished, the shares hold milliseconds.
    void collect()
    {
        for (std::size_t i = 0; const double time_ms : backend_.stretches_ms()) {
            const std::optional<std::size_t> kernel = waiting_.at(i++);
            (kernel ? profile_.timed_ms : profile_.untimed_ms) += time_ms;
            if (kernel) {
                profile_.kernels[*kernel].share += time_ms;
                ++profile_.kernels[*kernel].launches;
            }
        }
        waiting_.clear();
        backend_.begin_run();
    }

    const Runner& runner_;
    Backend& backend_;
    const DriverTraits& driver_;
    const std::function<void()>& on_started_;
    std::map<const Kernel*, std::set<std::tuple<Shape, bool, bool>>> shapes_;
    std::vector<std::optional<std::size_t>> waiting_;  ///< for each command, its kernel if it is timed
    RunProfile profile_;
};

/// Makes several runs one to the back end, which then times each as a stretch.
class Batch : public Stream {
public:
    explicit Batch(Backend& backend) : backend_(backend) { backend.begin_run(); }

    void launch(const Kernel& kernel, const Launch& launch, RunPlace place) override
    {
        backend_.launch(kernel, launch, place);
    }

private:
    Backend& backend_;
};

}  // namespace

RunProfile Runner::run_first(Executor& executor, RunPart part, const std::function<void()>& on_started) const
{
    beat(Phase::running);
    FirstRun stream(*this, on_started);
    executor.run(stream, part);
    RunProfile profile = stream.finish();
    backend_.finish("running the kernel");
    beat(Phase::working);
    return profile;
}

double Runner::run_timed(Executor& executor, RunPart part) const
{
    beat(Phase::running);
    executor.run(backend_, part);
    return backend_.elapsed_ms();
}

double Runner::run_batch(Executor& executor, int count, const std::function<void()>& prepare) const
{
    constexpr double one_nanosecond_ms = 1e-6;
    beat(Phase::running);
    Batch batch(backend_);
    for (int run = 0; run < count; ++run) {
        prepare();
        executor.run(batch);
    }
    return std::max(interquartile_mean(backend_.stretches_ms()), one_nanosecond_ms);
}

void Runner::run_repeatedly(Executor& executor, RunPart part, int count,
                            const std::function<void()>& prepare) const
{
    beat(Phase::running);
    for (int run = 0; run < count; ++run) {
        prepare();
        executor.run(backend_, part);
    }
    backend_.finish("running the kernel");
}

}  // namespace hone::detail
