#pragma once

#include "backend/opencl/cl.hpp"
#include "backend/opencl/kernel_parameters.hpp"

namespace hone::detail {

/// `signatures` are those that came with the program's binary.
[[nodiscard]] std::shared_ptr<const Module> module_of(const DeviceContext& device, cl::Program program,
                                                      Signatures signatures = {});

/// Lets the kernel be destroyed while the queue still has launches of it.
void keep_samplers_for(const cl::CommandQueue& queue, const Kernel& kernel);

/// `kernel` is of such a module. Returns OpenCL's code, and gives the event if asked.
[[nodiscard]] cl_int enqueue_launch(cl_command_queue queue, const Kernel& kernel, const Launch& launch,
                                    std::span<const cl_event> after, cl_event* event);

}  // namespace hone::detail
