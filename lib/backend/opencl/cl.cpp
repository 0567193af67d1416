#include "backend/opencl/cl.hpp"

#include <fmt/format.h>

namespace hone::detail {

namespace {

DeviceError::Cause cause_of(cl_int code)
{
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return DeviceError::Cause::out_of_memory;
    const bool is_limit = code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE ||
                          code == CL_OUT_OF_RESOURCES;
    return is_limit ? DeviceError::Cause::over_limits : DeviceError::Cause::other;
}

}  // namespace

ClError::ClError(cl_int code, std::string_view doing)
    : DeviceError(cause_of(code), fmt::format("{} while {}", error_name(code), doing))
{
}

std::string error_name(cl_int code)
{
#define HONE_NAME(constant)                                                                                  \
    case constant: return fmt::format(#constant " ({})", code)
    switch (code) {
        HONE_NAME(CL_DEVICE_NOT_FOUND);
        HONE_NAME(CL_DEVICE_NOT_AVAILABLE);
        HONE_NAME(CL_COMPILER_NOT_AVAILABLE);
        HONE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        HONE_NAME(CL_OUT_OF_RESOURCES);
        HONE_NAME(CL_OUT_OF_HOST_MEMORY);
        HONE_NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
        HONE_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
        HONE_NAME(CL_BUILD_PROGRAM_FAILURE);
        HONE_NAME(CL_MAP_FAILURE);
        HONE_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
        HONE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        HONE_NAME(CL_INVALID_VALUE);
        HONE_NAME(CL_INVALID_DEVICE);
        HONE_NAME(CL_INVALID_CONTEXT);
        HONE_NAME(CL_INVALID_COMMAND_QUEUE);
        HONE_NAME(CL_INVALID_MEM_OBJECT);
        HONE_NAME(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
        HONE_NAME(CL_INVALID_IMAGE_SIZE);
        HONE_NAME(CL_INVALID_SAMPLER);
        HONE_NAME(CL_INVALID_BINARY);
        HONE_NAME(CL_INVALID_BUILD_OPTIONS);
        HONE_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        HONE_NAME(CL_INVALID_KERNEL_NAME);
        HONE_NAME(CL_INVALID_ARG_INDEX);
        HONE_NAME(CL_INVALID_ARG_VALUE);
        HONE_NAME(CL_INVALID_ARG_SIZE);
        HONE_NAME(CL_INVALID_KERNEL_ARGS);
        HONE_NAME(CL_INVALID_WORK_DIMENSION);
        HONE_NAME(CL_INVALID_WORK_GROUP_SIZE);
        HONE_NAME(CL_INVALID_WORK_ITEM_SIZE);
        HONE_NAME(CL_INVALID_EVENT_WAIT_LIST);
        HONE_NAME(CL_INVALID_EVENT);
        HONE_NAME(CL_INVALID_OPERATION);
        HONE_NAME(CL_INVALID_BUFFER_SIZE);
        HONE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    default: return fmt::format("OpenCL error {}", code);
    }
#undef HONE_NAME
}

}  // namespace hone::detail
