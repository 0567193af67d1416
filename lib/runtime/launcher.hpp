#pragma once

#include <span>

#include "backend/executor.hpp"
#include "runtime/scratch_pool.hpp"

namespace hone::detail {

/// What one launch passes for one of a plan's arguments: memory, or the bytes of a value.
struct Binding {
    std::size_t argument = 0;  ///< an index into Plan::arguments
    cl_mem memory = nullptr;
    std::span<const std::byte> value;
};

/// The built kernels of plans that differ only in their sizes and values.
struct KernelFamily {
    ~KernelFamily();

    std::shared_ptr<const DeviceContext> device;
    std::vector<cl::Program> programs;
    Kernels kernels;
    std::mutex mutex;        ///< a kernel's arguments are shared state until it is enqueued
    std::uint64_t user = 0;  ///< the launcher whose values and tables the kernels hold
    std::vector<cl::CommandQueue> sampling_queues;  ///< those that were given a launch with a sampler
    std::atomic<bool> is_checked = false;           ///< they gave their known answers
};

/// A plan, to launch on any queue of its context and device. Safe across threads. Launches on one queue that
/// need scratch memory run one after the other.
class Launcher {
public:
    /// Throws BadSignature, OverLimits or ClError.
    Launcher(Plan plan, std::shared_ptr<KernelFamily> family, std::shared_ptr<ScratchPool> pool);

    [[nodiscard]] KernelFamily& family() const { return *family_; }
    [[nodiscard]] const Plan& plan() const { return executor_.plan(); }

    /// The built program of one of the plan's launches.
    [[nodiscard]] cl::Program program(std::size_t launch) const
    {
        return family_->programs.at(plan().launches.at(launch).program);
    }

    /// Enqueues the plan's steps in order, once `after` have finished. `done`, unless null, receives an
    /// event for the last, which the caller must release. It waits wherever an `until` reads a buffer.
    ///
    /// `bindings` hold all memory but scratch. A value that they leave out is the plan's.
    void launch(cl_command_queue queue, std::span<const Binding> bindings, std::span<const cl_event> after,
                cl_event* done);

private:
    [[nodiscard]] Executor make_executor(Plan plan) const;
    void bind_tables(Executor& executor) const;
    void bind(cl_command_queue queue, std::span<const Binding> bindings);
    void launch_with_scratch(cl_command_queue queue, std::span<const Binding> bindings,
                             std::span<const cl_event> after, cl_event* done);

    std::uint64_t number_;
    std::shared_ptr<KernelFamily> family_;
    std::shared_ptr<ScratchPool> pool_;
    /// By argument. They are never written, so launches need not take turns.
    std::vector<std::pair<std::size_t, cl::Buffer>> tables_;
    Executor executor_;
    bool has_samplers_;
    std::vector<std::size_t> scratch_;     ///< indices of arguments
    std::vector<std::uint64_t> bound_in_;  ///< by argument: the last call that passed it, or 0
    std::uint64_t calls_ = 0;
};

}  // namespace hone::detail
