#include "backend/driver.hpp"

#include <array>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "plan/compiler_input.hpp"

namespace hone::detail {
namespace {

constexpr std::array known_drivers{
    // A binary is PTX, which loads in a millisecond once any process has built it. Static local arrays run
    // far past the reported 48 KB. A worker has one queue, and a context with one connection opens in half
    // the time. It reports a limit of 256 work-items for kernels that run with 1024.
    DriverTraits{.platform = "NVIDIA CUDA",
                 .gains_by_merging = true,
                 .compiles_in_first_run = false,
                 .has_firm_local_limit = false,
                 .has_firm_group_limit = false,
                 .context_bytes = 520 << 20,
                 .context_gap = std::chrono::milliseconds(30),
                 .verbose_option = "-cl-nv-verbose",
                 .over_limits_text = "uses too much",
                 .raw_line_prefix = "<kernel>:",
                 .cache_variable = "CUDA_CACHE_PATH",
                 .worker_variable = "CUDA_DEVICE_MAX_CONNECTIONS",
                 .has_nvml = true},
    // Exporting a binary compiles a generic work-group function that no launch uses. Too much local memory
    // aborts the process.
    DriverTraits{.platform = "Portable Computing Language",
                 .hands_over_binaries = false,
                 .gains_by_merging = true,
                 .compiles_at_launch = true,
                 .compiles_in_first_run = false,
                 .wide_grid = 65535,
                 .context_bytes = 0,
                 .cache_variable = "POCL_CACHE_DIR",
                 .needed_cache = "pocl/kcache",
                 .compiler_variables =
                     "POCL_EXTRA_BUILD_FLAGS POCL_WORK_GROUP_METHOD POCL_WORK_GROUP_SPECIALIZATION "
                     "POCL_FULL_REPLICATION_THRESHOLD POCL_WILOOPS_MAX_UNROLL_COUNT "
                     "POCL_FORCE_PARALLEL_OUTER_LOOP POCL_LLVM_CPU_NAME POCL_KERNELLIB_NAME"},
    DriverTraits{.platform = "Oclgrind",
                 .hands_over_binaries = false,
                 .compiles_in_first_run = false,
                 .context_bytes = 0,
                 .compiler_variables = "OCLGRIND_BUILD_OPTIONS"},
    DriverTraits{.platform = "Intel(R) OpenCL", .compiles_in_first_run = false},
    DriverTraits{.platform = "rusticl", .miscopies_structs = true},
    DriverTraits{.platform = "AMD Accelerated Parallel Processing",
                 .compiles_in_first_run = false,
                 .compiler_variables =
                     "AMD_OCL_BUILD_OPTIONS AMD_OCL_BUILD_OPTIONS_APPEND AMD_OCL_LINK_OPTIONS "
                     "AMD_OCL_LINK_OPTIONS_APPEND"},
    DriverTraits{.platform = "Clover",
                 .compiler_variables =
                     "CLOVER_EXTRA_BUILD_OPTIONS CLOVER_EXTRA_COMPILE_OPTIONS CLOVER_EXTRA_LINK_OPTIONS"},
    // NVRTC needs no context, so only the measuring worker has one.
    DriverTraits{.backend = "cuda",
                 .compiles_in_first_run = false,
                 .context_bytes = 0,
                 .verbose_option = "--ptxas-options=-v",
                 .over_limits_text = "uses too much",
                 .worker_variable = "CUDA_DEVICE_MAX_CONNECTIONS",
                 .has_nvml = true},
    DriverTraits{.backend = "host",
                 .compiles_in_first_run = false,
                 .context_bytes = 0,
                 .compiler_variables = "CC CXX OMP_NUM_THREADS OMP_PLACES OMP_PROC_BIND OMP_SCHEDULE"},
};

constexpr DriverTraits other_driver{};

}  // namespace

const DriverTraits& driver_traits(const Device& device)
{
    for (const DriverTraits& traits : known_drivers)
        if (device.backend == traits.backend && contains(device.platform, traits.platform))
            return traits;
    return other_driver;
}

bool miscompiles_lane_loops(const Device& device)
{
    return device.platform == "Portable Computing Language" && !device.driver.starts_with("3.");
}

std::string driver_with_settings(const Device& device)
{
    std::string driver = device.driver;
    for (const std::string& name : split(driver_traits(device).compiler_variables, ' '))
        if (const auto value = environment_variable(name.c_str()))
            driver.append(before_compiler_setting).append(name).append(": ").append(*value);
    return driver;
}

std::filesystem::path driver_cache_folder(const Device& device)
{
    const auto folder = environment_variable(std::string(driver_traits(device).cache_variable).c_str());
    return folder ? std::filesystem::path(*folder) : user_cache_folder() / driver_traits(device).needed_cache;
}

std::optional<std::string> find_cache_fault(const Device& device)
{
    const DriverTraits& driver = driver_traits(device);
    const auto reason =
        driver.needed_cache.empty() ? std::nullopt : why_unwritable(driver_cache_folder(device));
    if (!reason)
        return std::nullopt;
    return fmt::format("the driver needs its cache folder, and {}; ${} names another", *reason,
                       driver.cache_variable);
}

}  // namespace hone::detail
