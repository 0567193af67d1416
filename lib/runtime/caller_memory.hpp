#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "backend/opencl/cl.hpp"

namespace hone::detail {

struct QueuePlace {
    cl_context context = nullptr;
    cl_device_id device = nullptr;

    bool operator==(const QueuePlace&) const = default;
};

/// Throws InputError if there is no queue.
[[nodiscard]] QueuePlace place_of(cl_command_queue queue);

/// Zero if the driver does not answer.
template <class T>
[[nodiscard]] T memory_info(cl_mem memory, cl_mem_info what)
{
    std::array<T, 1> value{};
    if (memory != nullptr)
        clGetMemObjectInfo(memory, what, sizeof value, static_cast<void*>(value.data()), nullptr);
    return value[0];
}

/// What a routine's kernels do with a buffer.
enum class Access : std::uint8_t { read, write, read_write };

/// The size of an application's buffer. Throws InputError unless it is a buffer of this context whose flags
/// allow the access.
[[nodiscard]] std::uint64_t usable_bytes(cl_context context, std::string_view name, cl_mem buffer,
                                         Access access);

/// The same, and it must hold `bytes`. With 0 bytes anything passes, a null buffer too.
void check_buffer(cl_command_queue queue, std::string_view name, cl_mem buffer, std::uint64_t bytes,
                  Access access);

/// A driver aligns its own memory, but may use the application's (CL_MEM_USE_HOST_PTR) where it lies.
[[nodiscard]] bool starts_aligned(cl_mem buffer, std::uint64_t alignment_bytes);

}  // namespace hone::detail
