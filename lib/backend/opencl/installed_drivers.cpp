#include "backend/opencl/installed_drivers.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "backend/opencl/cl.hpp"
#include "base/os/driver_list.hpp"
#include "base/os/system.hpp"

namespace hone::detail {
namespace {

/// Words that follow "the driver".
std::optional<std::string> library_fault(const std::string& name)
{
    const SharedLibrary library(name.c_str());
    if (!library.is_loaded())
        return "does not load: " + library.error();
    auto* const address_of = library.find<void*(const char*)>("clGetExtensionFunctionAddress");
    auto* const list_platforms = reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(
        address_of != nullptr ? address_of("clIcdGetPlatformIDsKHR") : nullptr);
    if (list_platforms == nullptr)
        return fmt::format("does not load: {} is not an OpenCL driver", name);
    cl_uint count = 0;
    if (const cl_int code = list_platforms(0, nullptr, &count); code != CL_SUCCESS || count == 0)
        return fmt::format("offers no platform: {} answers {}; check that its device is there, that its "
                           "kernel module is loaded, and that you may use it",
                           name, error_name(code));
    return std::nullopt;
}

}  // namespace

std::vector<std::string> find_unusable_drivers()
{
    std::vector<std::string> faults;
    for (const ListedDriver& driver : listed_drivers())
        if (const auto fault =
                driver.library.empty() ? "does not load: " + driver.fault : library_fault(driver.library))
            faults.push_back(fmt::format("the driver of {} {}", driver.origin, *fault));
    std::ranges::sort(faults);
    return faults;
}

}  // namespace hone::detail
