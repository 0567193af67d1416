#pragma once

#include <string>
#include <string_view>

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "backend/backend.hpp"

namespace hone::detail {

/// An OpenCL call failed.
class ClError : public DeviceError {
public:
    ClError(cl_int code, std::string_view doing);
};

/// Throws ClError unless `code` is success. `doing` completes "while ...".
inline void check(cl_int code, std::string_view doing)
{
    if (code != CL_SUCCESS)
        throw ClError(code, doing);
}

/// "CL_OUT_OF_RESOURCES (-5)".
[[nodiscard]] std::string error_name(cl_int code);

/// One device, and the context that programs and buffers for it belong to.
struct DeviceContext {
    cl::Context context;
    cl::Device device;
    Device info;
};

}  // namespace hone::detail
