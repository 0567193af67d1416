#pragma once

#include "backend/opencl/executable.hpp"
#include "evaluate/worker/messages.hpp"

namespace hone::detail {

/// The driver would not start a launch. The context is still good.
class LaunchRefused : public ClError {
public:
    using ClError::ClError;
};

/// Runs plans on a profiling queue, and tells the pool what it is waiting for.
class Runner {
public:
    Runner(const DeviceContext& device, Heartbeat heartbeat);

    [[nodiscard]] const cl::CommandQueue& queue() const { return queue_; }
    void beat(Phase phase) const { heartbeat_(phase); }

    /// Waits for what was enqueued before a run, so that the run's limit and time are its own.
    void settle() const;

    /// A plan's first run, in which the driver may still compile. Returns the kernels' time in milliseconds.
    double run_first(const Executable& executable) const;

    /// Milliseconds from the start of the first kernel to the end of the last, by the device's timer.
    [[nodiscard]] double run_timed(const Executable& executable) const;

    /// Runs it `count` times without a pause. `prepare` enqueues what goes before each run.
    void run_repeatedly(const Executable& executable, int count, const std::function<void()>& prepare) const;

    /// Starts one launch, and returns once the driver has finished compiling it.
    [[nodiscard]] cl::Event start(const Executable& executable, std::size_t launch) const;

private:
    void enqueue(const Executable& executable, std::size_t launch, cl::Event* event) const;

    const DeviceContext& device_;
    Heartbeat heartbeat_;
    cl::CommandQueue queue_;
};

}  // namespace hone::detail
