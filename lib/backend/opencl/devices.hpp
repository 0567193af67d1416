#pragma once

#include <vector>

#include "backend/opencl/cl.hpp"

namespace hone::detail {

/// The devices of every platform, in the order that Device::index counts.
[[nodiscard]] std::vector<cl::Device> all_devices();

[[nodiscard]] Device describe_device(const cl::Device& device, int index = 0);

/// Each of `all_devices`, as this process's drivers describe it.
[[nodiscard]] std::vector<Device> describe_all_devices();

/// For each installed driver that offers no device, the reason as far as it can be found.
[[nodiscard]] std::vector<std::string> find_driver_faults();

/// A new context on the device with this index.
[[nodiscard]] DeviceContext open_device(int index);

/// The device and context of an application's queue.
[[nodiscard]] DeviceContext context_of(const cl::CommandQueue& queue);

}  // namespace hone::detail
