#pragma once

#include "backend/executor.hpp"
#include "evaluate/worker/messages.hpp"

namespace hone::detail {

/// Runs and times plans, and tells the pool what it is waiting for.
class Runner {
public:
    Runner(Backend& backend, Heartbeat heartbeat) : backend_(backend), heartbeat_(std::move(heartbeat)) {}

    [[nodiscard]] Backend& backend() const { return backend_; }
    void beat(Phase phase) const { heartbeat_(phase); }

    /// Waits for what was enqueued before a run, so that the run's limit and time are its own.
    void settle() const { backend_.finish("preparing the buffers"); }

    /// A plan's first run, in which the driver may still compile. `on_started` is called as each launch runs,
    /// and must wait for it or throw.
    void start_each(const Executor& executor, const std::function<void()>& on_started) const;
    /// The same to its end. Returns the kernels' time in milliseconds.
    double run_first(const Executor& executor) const;

    /// Milliseconds from the start of the first kernel to the end of the last, by the device's timer.
    [[nodiscard]] double run_timed(const Executor& executor) const;

    /// Runs it `count` times without a pause. `prepare` enqueues what goes before each run.
    void run_repeatedly(const Executor& executor, int count, const std::function<void()>& prepare) const;

private:
    Backend& backend_;
    Heartbeat heartbeat_;
};

}  // namespace hone::detail
