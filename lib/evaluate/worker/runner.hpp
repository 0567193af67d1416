#pragma once

#include "backend/executor.hpp"
#include "evaluate/worker/messages.hpp"

namespace hone::detail {

/// Where the time of one run went, with each command timed alone.
struct RunProfile {
    double timed_ms = 0;
    double untimed_ms = 0;
    std::vector<KernelShare> kernels;
};

/// Runs and times plans, and tells the pool what it is waiting for.
class Runner {
public:
    Runner(Backend& backend, Heartbeat heartbeat) : backend_(backend), heartbeat_(std::move(heartbeat)) {}

    [[nodiscard]] Backend& backend() const { return backend_; }
    void beat(Phase phase) const { heartbeat_(phase); }

    /// Waits for what was enqueued before a run, so that the run's limit and time are its own.
    void settle() const { backend_.finish("preparing the buffers"); }

    /// A run in which the driver may still compile, to its end. `on_started` is called as each launch that
    /// may have needed that runs.
    RunProfile run_first(Executor& executor, RunPart part = RunPart::whole,
                         const std::function<void()>& on_started = {}) const;

    /// The timed steps' milliseconds, by the device's timer.
    [[nodiscard]] double run_timed(Executor& executor, RunPart part) const;

    /// As `run_repeatedly`, for a plan without steps. Gives the typical run's milliseconds.
    [[nodiscard]] double run_batch(Executor& executor, int count, const std::function<void()>& prepare) const;

    /// Runs it `count` times without a pause. `prepare` enqueues what goes before each run.
    void run_repeatedly(Executor& executor, RunPart part, int count,
                        const std::function<void()>& prepare) const;

private:
    Backend& backend_;
    Heartbeat heartbeat_;
};

}  // namespace hone::detail
