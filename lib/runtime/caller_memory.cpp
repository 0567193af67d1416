#include "runtime/caller_memory.hpp"

#include <fmt/format.h>

namespace hone::detail {

QueuePlace place_of(cl_command_queue queue)
{
    if (queue == nullptr)
        throw InputError("there is no command queue");
    QueuePlace place;
    check(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                                static_cast<void*>(&place.context), nullptr),
          "asking for the queue's context");
    check(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id),
                                static_cast<void*>(&place.device), nullptr),
          "asking for the queue's device");
    return place;
}

std::uint64_t usable_bytes(cl_context context, std::string_view name, cl_mem buffer, Access access)
{
    if (memory_info<cl_mem_object_type>(buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
        throw InputError(fmt::format("{} has no buffer", name));
    if (memory_info<cl_context>(buffer, CL_MEM_CONTEXT) != context)
        throw InputError(fmt::format("the buffer of {} belongs to another context than the queue", name));
    const auto flags = memory_info<cl_mem_flags>(buffer, CL_MEM_FLAGS);
    if (access != Access::write && (flags & CL_MEM_WRITE_ONLY) != 0)
        throw InputError(fmt::format("{} is read, but its buffer is CL_MEM_WRITE_ONLY", name));
    if (access != Access::read && (flags & CL_MEM_READ_ONLY) != 0)
        throw InputError(fmt::format("{} is written, but its buffer is CL_MEM_READ_ONLY", name));
    return memory_info<std::size_t>(buffer, CL_MEM_SIZE);
}

void check_buffer(cl_command_queue queue, std::string_view name, cl_mem buffer, std::uint64_t bytes,
                  Access access)
{
    if (bytes == 0)
        return;
    if (const std::uint64_t size = usable_bytes(place_of(queue).context, name, buffer, access); size < bytes)
        throw InputError(fmt::format("{} needs a buffer of {} bytes, but has one of {}", name, bytes, size));
}

bool starts_aligned(cl_mem buffer, std::uint64_t alignment_bytes)
{
    return reinterpret_cast<std::uintptr_t>(memory_info<void*>(buffer, CL_MEM_HOST_PTR)) % alignment_bytes ==
           0;
}

}  // namespace hone::detail
