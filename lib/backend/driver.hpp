#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "hone/device.hpp"

namespace hone::detail {

/// How one driver differs from the others. All that Hone knows of vendors is in this table.
struct DriverTraits {
    std::string_view backend = "opencl";
    std::string_view platform;  ///< part of the platform's name

    /// Whether a build passes between processes as a binary. If not, it passes through the driver's disk
    /// cache.
    bool hands_over_binaries = true;

    /// Several configurations build much sooner in one program than one by one, and run as fast.
    bool gains_by_merging = false;

    /// It compiles again at the first launch of each work-group size.
    bool compiles_at_launch = false;
    /// It may compile while a kernel's first launch seems to run, so that no time can be taken from that run.
    bool compiles_in_first_run = true;
    /// Grids with a side this long get code of their own.
    std::uint64_t wide_grid = 0;

    /// Whether local memory must be checked before a launch. If not, the reported size is no true limit.
    bool has_firm_local_limit = true;
    /// Whether the largest work-group that it reports for a kernel is a true limit.
    bool has_firm_group_limit = true;
    /// Its compiler can lose a struct that is assigned whole to an element of a private array.
    bool miscopies_structs = false;

    std::uint64_t context_bytes = 256 << 20;  ///< device memory that each process holds
    /// Contexts that open at once are all ready as late as the last. Opened this far apart, the first are
    /// ready in half that time.
    std::chrono::milliseconds context_gap{0};

    std::string_view verbose_option;    ///< makes the build log tell registers and spills
    std::string_view over_limits_text;  ///< in the log of a build that failed for want of resources
    std::string_view raw_line_prefix;   ///< starts a place in its logs that ignores #line
    std::string_view cache_variable;    ///< names the folder of its disk cache
    std::string_view
        needed_cache;  ///< that folder's default place in the user's cache, if nothing builds without it
    std::string_view worker_variable;  ///< set to 1 in workers, unless the user has set it
    /// The environment variables that change what its compiler makes, with a blank between each two.
    std::string_view compiler_variables;
    bool has_nvml = false;
};

[[nodiscard]] const DriverTraits& driver_traits(const Device& device);

/// Whether it can make an endless loop of one that moves a vector's last few lanes. PoCL 7.1 does, and 3.1
/// does not.
[[nodiscard]] bool miscompiles_lane_loops(const Device& device);

/// The driver's version, followed by those of its compiler's variables that are set:
/// "3.1 with POCL_EXTRA_BUILD_FLAGS: -DK=3". Results and cached binaries belong to one such driver.
[[nodiscard]] std::string driver_with_settings(const Device& device);

/// A folder on the disk that the driver compiles on.
[[nodiscard]] std::filesystem::path driver_cache_folder(const Device& device);

/// Why the driver cannot write its cache, if it is one that needs to.
[[nodiscard]] std::optional<std::string> find_cache_fault(const Device& device);

}  // namespace hone::detail
