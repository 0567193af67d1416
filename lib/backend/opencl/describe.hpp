#pragma once

#include <string>

#include "backend/opencl/cl.hpp"
#include "plan/description.hpp"

namespace hone::detail {

/// As Backend::describe.
[[nodiscard]] ProgramDescription describe_program(const DeviceContext& device, const Program& program,
                                                  const std::string& kernel);

}  // namespace hone::detail
