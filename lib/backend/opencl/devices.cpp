#include "backend/opencl/devices.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "backend/opencl/installed_drivers.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

/// Drivers pad their strings with spaces and NULs.
std::string tidy(const std::string& text)
{
    return std::string(trim(text));
}

int nvidia_compute_capability(const cl::Device& device)
{
    cl_uint major = 0, minor = 0;
    device.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, &major);
    device.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, &minor);
    return static_cast<int>(10 * major + minor);
}

}  // namespace

std::vector<cl::Device> all_devices()
{
    // A platform with no device, and a loader with no platform, answer with an error: both mean "none".
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> devices;
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> found;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
        devices.insert(devices.end(), found.begin(), found.end());
    }
    return devices;
}

Device describe_device(const cl::Device& device, int index)
{
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    Device info{
        .index = index,
        .name = tidy(device.getInfo<CL_DEVICE_NAME>()),
        .vendor = tidy(device.getInfo<CL_DEVICE_VENDOR>()),
        .type = (type & CL_DEVICE_TYPE_CPU) != 0   ? "cpu"
                : (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu"
                                                   : "accelerator",
        .platform = tidy(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>()),
        .driver = tidy(device.getInfo<CL_DRIVER_VERSION>()),
        .version = tidy(device.getInfo<CL_DEVICE_VERSION>()),
        .extensions = tidy(device.getInfo<CL_DEVICE_EXTENSIONS>()),
        .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
        .clock_mhz = device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(),
        .max_work_group_size = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
        .local_mem_size = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
        .global_mem_size = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
        .global_cache_size = device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>(),
        .max_alloc_size = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
        .max_constant_size = device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>(),
        .timer_resolution_ns = device.getInfo<CL_DEVICE_PROFILING_TIMER_RESOLUTION>(),
        .has_double = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
        .has_images = device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() != 0,
        .shares_host_memory = device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() != 0,
    };
    const auto sizes = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    std::copy_n(sizes.begin(), std::min<std::size_t>(sizes.size(), 3), info.max_work_item_sizes.begin());
    // PoCL answers this query for NVIDIA's cards too, but takes neither NVIDIA's options nor its limits.
    if (contains(info.platform, "NVIDIA") && contains(info.extensions, "cl_nv_device_attribute_query"))
        info.compute_capability = nvidia_compute_capability(device);
    info.driver = driver_with_settings(info);
    return info;
}

std::vector<Device> describe_all_devices()
{
    std::vector<Device> devices;
    for (const cl::Device& device : all_devices())
        devices.push_back(describe_device(device, static_cast<int>(devices.size())));
    return devices;
}

std::vector<std::string> find_driver_faults()
{
    std::vector<std::string> faults;
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> found;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
        const std::string name = tidy(platform.getInfo<CL_PLATFORM_NAME>());
        if (found.empty())
            faults.push_back(
                fmt::format("{} is installed but offers no device: {}", name,
                            find_cache_fault({.platform = name}).value_or("it gives no reason")));
    }
    std::ranges::move(find_unusable_drivers(), std::back_inserter(faults));
    return faults;
}

DeviceContext open_device(int index)
{
    const auto devices = all_devices();
    if (index < 0 || static_cast<std::size_t>(index) >= devices.size())
        throw ClError(CL_DEVICE_NOT_FOUND, fmt::format("opening device {}", index));
    cl_int code = CL_SUCCESS;
    cl::Context context(devices[index], nullptr, nullptr, nullptr, &code);
    check(code, "creating a context");
    return {std::move(context), devices[index], describe_device(devices[index], index)};
}

DeviceContext context_of(const cl::CommandQueue& queue)
{
    cl_int code = CL_SUCCESS;
    const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>(&code);
    check(code, "asking for the queue's device");
    return {queue.getInfo<CL_QUEUE_CONTEXT>(), device, describe_device(device)};
}

}  // namespace hone::detail
