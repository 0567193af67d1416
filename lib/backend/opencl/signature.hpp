#pragma once

#include "backend/opencl/cl.hpp"
#include "backend/opencl/kernel_parameters.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// The build option without which drivers tell only the number of a kernel's parameters.
inline constexpr const char* signature_option = "-cl-kernel-arg-info";

/// How to ask the compiler for the type of a value, or of what a pointer points to. Empty if there is no
/// need.
[[nodiscard]] std::string type_to_ask_for(const KernelParameter& parameter);
/// Each of those once.
[[nodiscard]] std::vector<std::string> types_to_ask_for(const std::vector<KernelParameter>& parameters);

/// The launch's kernel. Throws BadSignature if there is none, or if the arguments do not fit its parameters.
/// Typedefs and structs can cost a build, so they are looked into only for a launch that has an `origin`.
/// The driver is asked for the parameters unless `signatures` have them. In a merged program, the launch's
/// names have `prefix`.
[[nodiscard]] cl::Kernel find_kernel(const DeviceContext& device, const cl::Program& program,
                                     const Signatures& signatures, const Plan& plan, const Launch& launch,
                                     const std::string& prefix = {});

}  // namespace hone::detail
