#include "evaluate/worker/runner.hpp"

#include <thread>

#include "backend/driver.hpp"

namespace hone::detail {
namespace {

/// Makes each launch a run of its own, so that compiling at launch is told from running.
class FirstLaunches : public Stream {
public:
    FirstLaunches(const Runner& runner, const std::function<void()>& on_started)
        : runner_(runner), on_started_(on_started)
    {
    }

    void launch(const Kernel& kernel, const Launch& launch, RunPlace /*place*/) override
    {
        Backend& backend = runner_.backend();
        const bool is_compiling = driver_traits(backend.device()).compiles_at_launch;
        runner_.beat(is_compiling ? Phase::compiling : Phase::running);
        backend.launch(kernel, launch, {});
        for (int pause_us = 50; is_compiling && backend.progress() == Backend::Progress::waiting;
             pause_us = std::min(2 * pause_us, 2000))
            std::this_thread::sleep_for(std::chrono::microseconds(pause_us));
        runner_.beat(Phase::running);
        on_started_();
    }

private:
    const Runner& runner_;
    const std::function<void()>& on_started_;
};

}  // namespace

void Runner::start_each(const Executor& executor, const std::function<void()>& on_started) const
{
    FirstLaunches stream(*this, on_started);
    executor.run(stream);
    backend_.finish("running the kernel");
    beat(Phase::working);
}

double Runner::run_first(const Executor& executor) const
{
    double total_ms = 0;
    start_each(executor, [&] { total_ms += backend_.elapsed_ms(); });
    return total_ms;
}

double Runner::run_timed(const Executor& executor) const
{
    beat(Phase::running);
    executor.run(backend_);
    return backend_.elapsed_ms();
}

void Runner::run_repeatedly(const Executor& executor, int count, const std::function<void()>& prepare) const
{
    beat(Phase::running);
    for (int run = 0; run < count; ++run) {
        prepare();
        executor.run(backend_);
    }
    backend_.finish("running the kernel");
}

}  // namespace hone::detail
