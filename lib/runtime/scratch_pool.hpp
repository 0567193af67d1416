#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "backend/opencl/memory.hpp"

namespace hone::detail {

/// The scratch memory of launches that run one after the other. It grows to what they need.
class ScratchSet {
public:
    struct Slot {
        std::unique_ptr<OpenClMemory> memory;
        cl::Buffer content;  ///< of an image that has a fill
    };

    ScratchSet(cl_command_queue queue, std::uint64_t owner) : queue_(queue, true), owner_(owner) {}

    [[nodiscard]] bool serves(cl_command_queue queue, std::uint64_t owner) const
    {
        return queue_() == queue && owner_ == owner;
    }
    [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }

    /// Memory for a plan's scratch argument with this number. Throws OverLimits or ClError.
    const Slot& fit(const DeviceContext& device, std::size_t number, const Argument& argument);

    std::mutex mutex;    ///< held from the first `fit` of a launch until its last command is enqueued
    cl::Event last_use;  ///< on a queue that is out of order

private:
    cl::CommandQueue queue_;  ///< held, so that its handle cannot come to mean another
    std::uint64_t owner_;
    std::vector<Slot> slots_;
    std::atomic<std::uint64_t> size_bytes_ = 0;
};

/// Scratch memory for each queue, so that a launch that waits on one holds up no other. Safe across threads.
class ScratchPool {
public:
    explicit ScratchPool(const Device& device) : max_idle_bytes_(device.global_mem_size / 16) {}

    /// Launches with one `owner` share a set. Those that were not used for longest go, to keep the rest
    /// within a sixteenth of the device's memory.
    [[nodiscard]] std::shared_ptr<ScratchSet> set_for(cl_command_queue queue, std::uint64_t owner);

private:
    std::uint64_t max_idle_bytes_;
    std::mutex mutex_;
    std::list<std::shared_ptr<ScratchSet>> sets_;  ///< the most recently used first
};

/// Read-only memory that holds the argument's `value`, repeated.
[[nodiscard]] cl::Buffer buffer_of_value(const DeviceContext& device, const Argument& argument);

}  // namespace hone::detail
