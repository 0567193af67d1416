#include <algorithm>

#include "backend/driver.hpp"
#include "evaluate/pool/pool.hpp"

namespace hone::detail {

std::size_t compiler_count(const std::vector<Device>& devices, const Resources& resources)
{
    constexpr std::uint64_t host_bytes_each = 512 << 20;
    const Device& device = devices.at(0);
    // A CPU device stops the compilers while it measures. A GPU's measuring worker wants a core of its own.
    std::uint64_t count =
        resources.cores - (device.type == "cpu" ? 0 : std::min(resources.cores, devices.size()));
    count = std::min(count, resources.memory_bytes / 2 / host_bytes_each);
    if (const std::uint64_t context_bytes = driver_traits(device).context_bytes; context_bytes > 0)
        count = std::min(count, devices.size() * (device.global_mem_size / 3 / context_bytes));
    return std::max<std::uint64_t>(count, 1);
}

}  // namespace hone::detail
