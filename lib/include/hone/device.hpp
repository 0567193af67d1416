#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "hone/export.hpp"

namespace hone {

/// A device and its limits.
struct Device {
    int index = 0;  ///< its place among the devices of its back end; two devices can share a name
    std::string name;
    std::string vendor;
    std::string type;  ///< "gpu", "cpu" or "accelerator"
    std::string platform;
    std::string driver;      ///< the driver's version
    std::string version;     ///< the OpenCL version that it offers
    std::string extensions;  ///< separated by spaces
    std::uint64_t compute_units = 0;
    std::uint64_t clock_mhz = 0;
    std::uint64_t max_work_group_size = 0;
    std::array<std::uint64_t, 3> max_work_item_sizes{};
    std::uint64_t local_mem_size = 0;  ///< this and the sizes below are in bytes
    std::uint64_t global_mem_size = 0;
    std::uint64_t global_cache_size = 0;
    std::uint64_t max_alloc_size = 0;
    std::uint64_t max_constant_size = 0;
    std::uint64_t timer_resolution_ns = 0;
    int compute_capability = 0;  ///< NVIDIA's, as 10 * major + minor; 0 elsewhere
    bool has_double = false;
    bool has_images = false;
    bool shares_host_memory = false;
    std::string backend = "opencl";  ///< or "cuda", or "host" for C and C++ functions
};

/// Every device of every OpenCL platform. A worker process asks, so no driver is loaded into the caller.
[[nodiscard]] HONE_API std::vector<Device> list_devices();

/// Those of one back end, or with "all", of each in turn.
[[nodiscard]] HONE_API std::vector<Device> list_devices(const std::string& backend);

}  // namespace hone
