#pragma once

#include "backend/opencl/cl.hpp"
#include "backend/opencl/kernel_parameters.hpp"

namespace hone::detail {

/// `signatures` are those that came with the program's binary.
[[nodiscard]] std::shared_ptr<const Module> module_of(const DeviceContext& device, cl::Program program,
                                                      Signatures signatures = {});

/// `kernel` is of such a module. Returns OpenCL's code, and gives the event if asked.
[[nodiscard]] cl_int enqueue_launch(cl_command_queue queue, const Kernel& kernel, const Launch& launch,
                                    std::span<const cl_event> after, cl_event* event);

}  // namespace hone::detail
