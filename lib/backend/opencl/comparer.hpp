#pragma once

#include "backend/opencl/cl.hpp"

namespace hone::detail {

/// For OpenClMemory. `device` must outlive it.
[[nodiscard]] std::unique_ptr<DeviceComparer> make_opencl_comparer(const DeviceContext& device,
                                                                   cl::CommandQueue queue);

}  // namespace hone::detail
