#pragma once

#include "backend/cuda/context.hpp"
#include "backend/cuda/nvrtc.hpp"

namespace hone::detail::cuda {

/// From `binary` if one is given. The device is opened only when a kernel is taken from the module.
[[nodiscard]] BuildResult build(Context& context, const Program& program, const std::string& options,
                                std::span<const std::byte> binary);

/// Enqueues the copies of its constant arguments to their symbols, where those may be out of date.
void refresh_constants(const Kernel& kernel);

[[nodiscard]] Code enqueue(const Kernel& kernel, const Launch& launch);

}  // namespace hone::detail::cuda
