#include "backend/cuda/devices.hpp"

#include <fmt/format.h>

#include "backend/cuda/context.hpp"
#include "backend/cuda/nvrtc.hpp"

namespace hone::detail::cuda {
namespace {

/// From CUdevice_attribute.
enum class Attribute : int {
    max_threads = 1,
    max_block_x = 2,
    max_block_y = 3,
    max_block_z = 4,
    constant_bytes = 9,
    clock_khz = 13,
    multiprocessors = 16,
    is_integrated = 18,
    l2_bytes = 38,
    major = 75,
    minor = 76,
    max_shared_bytes = 97,
};

Device describe_device(int index)
{
    constexpr std::string_view asking = "asking for the device's limits";
    int device = 0, version = 0;
    std::size_t memory_bytes = 0;
    check(driver().device_at(&device, index), asking);
    check(driver().device_memory(&memory_bytes, device), asking);
    check(driver().version(&version), asking);
    const auto get = [&](Attribute attribute) {
        int value = 0;
        check(driver().device_attribute(&value, static_cast<int>(attribute), device), asking);
        return static_cast<std::uint64_t>(value);
    };
    const std::string release = fmt::format("{}.{}", version / 1000, version % 1000 / 10);
    return {.index = index,
            .name = name_of(device),
            .vendor = "NVIDIA Corporation",
            .type = "gpu",
            .platform = "CUDA",
            .driver = fmt::format("{}, NVRTC {}", release, nvrtc_version()),
            .version = "CUDA " + release,
            .compute_units = get(Attribute::multiprocessors),
            .clock_mhz = get(Attribute::clock_khz) / 1000,
            .max_work_group_size = get(Attribute::max_threads),
            .max_work_item_sizes = {get(Attribute::max_block_x), get(Attribute::max_block_y),
                                    get(Attribute::max_block_z)},
            .local_mem_size = get(Attribute::max_shared_bytes),
            .global_mem_size = memory_bytes,
            .global_cache_size = get(Attribute::l2_bytes),
            .max_alloc_size = memory_bytes,
            .max_constant_size = get(Attribute::constant_bytes),
            .timer_resolution_ns = 500,
            .compute_capability = static_cast<int>(10 * get(Attribute::major) + get(Attribute::minor)),
            .has_double = true,
            .shares_host_memory = get(Attribute::is_integrated) != 0,
            .backend = "cuda"};
}

}  // namespace

std::vector<Device> list_devices()
{
    int count = 0;
    if (!driver().library.is_loaded() || driver().init(0) != 0 || why_no_nvrtc() ||
        driver().device_count(&count) != 0)
        return {};
    std::vector<Device> devices;
    devices.reserve(count);
    for (int index = 0; index < count; ++index)
        devices.push_back(describe_device(index));
    return devices;
}

std::vector<std::string> find_faults()
{
    const Code code = driver().library.is_loaded() ? driver().init(0) : no_device;
    if (code == no_device)
        return {};
    if (code != 0)
        return {error_of(code, "starting NVIDIA's CUDA driver").what()};
    if (const auto reason = why_no_nvrtc())
        return {*reason};
    return {};
}

}  // namespace hone::detail::cuda
