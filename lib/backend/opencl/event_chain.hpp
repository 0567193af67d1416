#pragma once

#include <optional>

#include "backend/opencl/memory.hpp"

namespace hone::detail {

[[nodiscard]] bool is_out_of_order(cl_command_queue queue);

/// One run's commands on an application's queue. If that is out of order, each waits for the one before.
class EventChain : public Stream {
public:
    /// `after` must outlive it. Without `keeps_last`, the last launch makes no event, so no `read_back` may
    /// follow it.
    EventChain(cl_command_queue queue, std::span<const cl_event> after, bool keeps_last)
        : queue_(queue), waits_(after), keeps_last_(keeps_last)
    {
    }

    void launch(const Kernel& kernel, const Launch& launch, RunPlace place) override;
    void fill(const Argument& argument, void* handle, std::span<const std::byte> element,
              RunPlace place) override;
    void copy(const Argument& argument, void* from, void* to, RunPlace place) override;
    void read_back(void* handle, std::size_t offset, std::span<std::byte> content) override;

    /// Repeats the argument's `value`. An image is copied from `content`, which holds that.
    void fill_scratch(const Argument& argument, const OpenClMemory& memory, const cl::Buffer& content);

    /// An event for the end of all commands so far. Null if the queue takes no more.
    [[nodiscard]] cl::Event end();

private:
    void follow(cl::Event event);

    cl_command_queue queue_;
    std::span<const cl_event> waits_;
    bool keeps_last_;
    std::optional<bool> is_out_of_order_;  ///< not asked for a single launch
    cl::Event latest_;                     ///< null if the latest command made none
};

}  // namespace hone::detail
