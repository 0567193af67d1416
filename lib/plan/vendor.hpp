#pragma once

#include <cstdint>

#include "hone/device.hpp"

namespace hone::detail {

enum class Vendor : std::uint8_t { other, amd, intel, nvidia };

/// The same however a driver spells it: ROCm says "Advanced Micro Devices, Inc.", and Mesa says "AMD".
[[nodiscard]] Vendor vendor_of(const Device& device);

[[nodiscard]] bool have_same_vendor(const Device& left, const Device& right);

/// `other` for a device that is no GPU.
[[nodiscard]] Vendor gpu_vendor_of(const Device& device);

/// The units that each run whole work-groups and have local memory of their own. Most drivers' compute units
/// are those, but Intel's counts the vector engines within them.
[[nodiscard]] std::uint64_t group_units(const Device& device);

}  // namespace hone::detail
