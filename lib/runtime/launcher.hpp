#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "backend/executor.hpp"
#include "backend/opencl/memory.hpp"

namespace hone::detail {

/// What one launch passes for one of a plan's arguments: memory, or the bytes of a value.
struct Binding {
    std::size_t argument = 0;  ///< an index into Plan::arguments
    cl_mem memory = nullptr;
    std::span<const std::byte> value;
};

/// A plan with scratch memory of its own, to launch on any queue of its context and device. Safe across
/// threads. Launches that share scratch memory run one after the other, whatever their queues.
class Launcher {
public:
    /// `programs` are the plan's, built. Throws BadSignature, OverLimits or ClError.
    Launcher(const DeviceContext& device, Plan plan, std::span<const cl::Program> programs);

    [[nodiscard]] const Plan& plan() const { return executor_.plan(); }

    /// The built program of one of the plan's launches.
    [[nodiscard]] cl::Program program(std::size_t launch) const
    {
        return programs_.at(plan().launches.at(launch).program);
    }

    /// Enqueues the plan's steps in order, once `after` have finished. `done`, unless null, receives an
    /// event for the last, which the caller must release. It waits wherever an `until` reads a buffer.
    ///
    /// `bindings` hold all memory but scratch. A value that they leave out is the plan's.
    void launch(cl_command_queue queue, std::span<const Binding> bindings, std::span<const cl_event> after,
                cl_event* done);

private:
    struct Scratch {
        OpenClMemory memory;
        cl::Buffer content;  ///< of an image that has a fill
    };

    void bind(std::span<const Binding> bindings);

    std::mutex mutex_;
    std::vector<cl::Program> programs_;
    Executor executor_;
    std::vector<Scratch> scratch_;
    std::vector<cl::Buffer> tables_;       ///< never written, so launches need not take turns
    std::vector<std::uint64_t> bound_in_;  ///< by argument: the last call that passed it, or 0
    std::uint64_t calls_ = 0;
    std::vector<cl_event> waits_;  ///< kept, so that a launch allocates nothing
    cl::Event last_use_;           ///< of the scratch memory
    cl::CommandQueue last_queue_;
};

}  // namespace hone::detail
