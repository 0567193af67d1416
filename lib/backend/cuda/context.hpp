#pragma once

#include "backend/backend.hpp"
#include "base/os/system.hpp"

// NVIDIA's driver API, loaded at run time. Its types and numbers are part of its ABI, so no header is needed.

namespace hone::detail::cuda {

using Code = int;      ///< CUresult
using Handle = void*;  ///< a context, module, function, event or stream

/// Each function is null if the driver is missing. Device pointers are passed as the host's.
struct Driver {
    SharedLibrary library{"libcuda.so.1"};

#define HONE_CUDA(member, symbol, ...) Code (*member)(__VA_ARGS__) = library.find<Code(__VA_ARGS__)>(#symbol)
    HONE_CUDA(init, cuInit, unsigned);
    HONE_CUDA(version, cuDriverGetVersion, int*);
    HONE_CUDA(error_name, cuGetErrorName, Code, const char**);
    HONE_CUDA(device_count, cuDeviceGetCount, int*);
    HONE_CUDA(device_at, cuDeviceGet, int*, int);
    HONE_CUDA(device_name, cuDeviceGetName, char*, int, int);
    HONE_CUDA(device_attribute, cuDeviceGetAttribute, int*, int, int);
    HONE_CUDA(device_memory, cuDeviceTotalMem_v2, std::size_t*, int);
    HONE_CUDA(device_uuid, cuDeviceGetUuid, unsigned char*, int);
    HONE_CUDA(retain_context, cuDevicePrimaryCtxRetain, Handle*, int);
    HONE_CUDA(set_context, cuCtxSetCurrent, Handle);
    HONE_CUDA(allocate, cuMemAlloc_v2, std::byte**, std::size_t);
    HONE_CUDA(free, cuMemFree_v2, void*);
    HONE_CUDA(write, cuMemcpyHtoDAsync_v2, void*, const void*, std::size_t, Handle);
    HONE_CUDA(read, cuMemcpyDtoH_v2, void*, const void*, std::size_t);
    HONE_CUDA(copy, cuMemcpyDtoDAsync_v2, void*, const void*, std::size_t, Handle);
    HONE_CUDA(fill_8, cuMemsetD8Async, void*, std::uint8_t, std::size_t, Handle);
    HONE_CUDA(fill_16, cuMemsetD16Async, void*, std::uint16_t, std::size_t, Handle);
    HONE_CUDA(fill_32, cuMemsetD32Async, void*, std::uint32_t, std::size_t, Handle);
    HONE_CUDA(load_module, cuModuleLoadData, Handle*, const void*);
    HONE_CUDA(unload_module, cuModuleUnload, Handle);
    HONE_CUDA(find_function, cuModuleGetFunction, Handle*, Handle, const char*);
    HONE_CUDA(find_symbol, cuModuleGetGlobal_v2, void**, std::size_t*, Handle, const char*);
    HONE_CUDA(function_attribute, cuFuncGetAttribute, int*, int, Handle);
    HONE_CUDA(set_function_attribute, cuFuncSetAttribute, Handle, int, int);
    HONE_CUDA(launch, cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
              unsigned, Handle, void**, void**);
    HONE_CUDA(create_event, cuEventCreate, Handle*, unsigned);
    HONE_CUDA(destroy_event, cuEventDestroy_v2, Handle);
    HONE_CUDA(record_event, cuEventRecord, Handle, Handle);
    HONE_CUDA(time_between, cuEventElapsedTime, float*, Handle, Handle);
    HONE_CUDA(query, cuStreamQuery, Handle);
    HONE_CUDA(synchronize, cuStreamSynchronize, Handle);
#undef HONE_CUDA
};

[[nodiscard]] const Driver& driver();

/// Hone's commands share the default stream, with which a read back is ordered too.
inline constexpr std::nullptr_t stream = nullptr;

inline constexpr Code out_of_memory = 2, no_device = 100, not_found = 500, not_ready = 600,
                      out_of_resources = 701;

/// `doing` completes "while ...".
[[nodiscard]] DeviceError error_of(Code code, std::string_view doing);
void check(Code code, std::string_view doing);

/// The device as the driver names it.
[[nodiscard]] std::string name_of(int device);

/// A device, which is opened at its first use: building needs no context, and one costs half a gigabyte.
class Context {
public:
    explicit Context(Device listed) : info_(std::move(listed)) {}

    [[nodiscard]] const Device& info() const { return info_; }

    /// Makes it this thread's, and gives the driver's handle of the device. Throws DeviceError.
    int open();

    /// Counts the writes to constant arguments, after which kernels copy them to their symbols again.
    std::uint64_t constant_writes = 1;

private:
    Device info_;
    std::optional<int> device_;
};

/// Enqueues repeats of `pattern`.
void fill(void* target, std::size_t size_bytes, std::span<const std::byte> pattern);

}  // namespace hone::detail::cuda
