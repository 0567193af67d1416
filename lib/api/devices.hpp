#pragma once

#include "hone/device.hpp"

namespace hone::detail {

/// As `select_devices`, among those `listed` for this back end. If there is none, the error says why.
[[nodiscard]] std::vector<Device>
choose_devices(const std::string& backend, const std::vector<Device>& listed, const std::string& selector);

/// The first of them, after listing the back end's devices.
[[nodiscard]] Device choose_device(const std::string& backend, const std::string& selector);

}  // namespace hone::detail
