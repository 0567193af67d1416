#pragma once

#include "backend/opencl/memory.hpp"

namespace hone::detail {

/// One run's commands on an application's queue. Each waits for the one before, since the queue may be out of
/// order.
class EventChain : public Stream {
public:
    /// `after` must outlive it. Without `keeps_last`, the last launch makes no event.
    EventChain(cl_command_queue queue, std::span<const cl_event> after, bool keeps_last)
        : queue_(queue), waits_(after), keeps_last_(keeps_last)
    {
    }

    void launch(const Kernel& kernel, const Launch& launch, RunPlace place) override;
    /// Repeats the argument's `value`. An image is copied from `content`, which holds that.
    void fill(const OpenClMemory& memory, const cl::Buffer& content);

    /// Of the latest command.
    [[nodiscard]] cl::Event& latest() { return latest_; }

private:
    void follow(cl::Event event);

    cl_command_queue queue_;
    std::span<const cl_event> waits_;
    bool keeps_last_;
    cl::Event latest_;
};

}  // namespace hone::detail
