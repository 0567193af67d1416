#pragma once

#include "hone/tune.hpp"
#include "opencl/devices.hpp"

namespace hone::detail {

/// The strongest device, or the one in $HONE_DEVICE, so that these tests also run on a GPU.
inline const DeviceContext& virtual_device()
{
    static const DeviceContext device = open_device(select_devices(list_devices(), "").front().index);
    return device;
}

}  // namespace hone::detail
