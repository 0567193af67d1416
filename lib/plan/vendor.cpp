#include "plan/vendor.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"

namespace hone::detail {

Vendor vendor_of(const Device& device)
{
    const std::string vendor = to_lower(device.vendor);
    if (contains(vendor, "amd") || contains(vendor, "advanced micro devices"))
        return Vendor::amd;
    if (contains(vendor, "intel"))
        return Vendor::intel;
    return contains(vendor, "nvidia") ? Vendor::nvidia : Vendor::other;
}

bool have_same_vendor(const Device& left, const Device& right)
{
    return left.vendor == right.vendor ||
           (vendor_of(left) != Vendor::other && vendor_of(left) == vendor_of(right));
}

Vendor gpu_vendor_of(const Device& device)
{
    return device.type == "gpu" ? vendor_of(device) : Vendor::other;
}

std::uint64_t group_units(const Device& device)
{
    // An Xe core of the Arc A series has 16 engines. Others have 8 that are twice as wide.
    const bool counts_engines = gpu_vendor_of(device) == Vendor::intel && contains(device.platform, "Intel");
    return counts_engines ? std::max<std::uint64_t>(device.compute_units / 16, 1) : device.compute_units;
}

}  // namespace hone::detail
