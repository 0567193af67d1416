#pragma once

#include "hone/device.hpp"

namespace hone::detail::cuda {

/// None if the driver or NVRTC is missing.
[[nodiscard]] std::vector<Device> list_devices();

/// Why a machine with NVIDIA's driver has no device that Hone can build for.
[[nodiscard]] std::vector<std::string> find_faults();

}  // namespace hone::detail::cuda
