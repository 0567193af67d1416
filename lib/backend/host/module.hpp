#pragma once

#include "backend/backend.hpp"

namespace hone::detail {

/// Compiles a shared library with the system's compiler, unless `binary` is one. It is loaded only to run.
[[nodiscard]] BuildResult build_for_host(const Device& device, const Program& program,
                                         const std::string& options, std::span<const std::byte> binary);

/// Calls it once. Gives the time that it returned, if it is one that does, and otherwise 0.
double call_on_host(const Kernel& kernel, const Launch& launch);

/// The first line that the C++ compiler says of its version.
[[nodiscard]] std::string host_compiler_version();

}  // namespace hone::detail
