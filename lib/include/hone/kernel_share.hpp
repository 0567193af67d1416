#pragma once

#include <cstdint>
#include <string>

namespace hone {

/// One kernel's part in a run. Untimed steps have none.
struct KernelShare {
    std::string name;  ///< the kernel's, or for other steps "fill NAME" and "copy to NAME"
    std::uint64_t launches = 0;
    double share = 0;  ///< of the time that the device worked, from 0 to 1
};

}  // namespace hone
