#pragma once

#include "backend/backend.hpp"

namespace hone::detail::cuda {

/// Its kernels, as the plan that they are taken from.
[[nodiscard]] Plan comparing_plan(const Device& device);

/// Starts to compile on another thread, while the device opens.
[[nodiscard]] std::unique_ptr<DeviceComparer> make_comparer(Backend& backend);

}  // namespace hone::detail::cuda
