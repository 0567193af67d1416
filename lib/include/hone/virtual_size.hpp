#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "hone/bindings.hpp"
#include "hone/error.hpp"
#include "hone/export.hpp"
#include "hone/launch_limits.hpp"

namespace hone {

struct FoldOptions {
    std::vector<std::uint64_t> local{};  ///< the logical work-group; by default one that wastes little
    LaunchLimits limits{};
};

/// A launch that a device accepts, and the functions that show a kernel its logical ids in that launch.
struct FoldedSize {
    std::string functions;  ///< OpenCL C to put before the kernel's source, whose line numbers it keeps
    std::vector<std::size_t> global;  ///< these two are for clEnqueueNDRangeKernel, without an offset
    std::vector<std::size_t> local;
    std::vector<std::uint64_t> virtual_local;  ///< the logical work-group, given or chosen
};

/// Folds a logical size of any rank, the first dimension fastest. It need not be a multiple of the
/// work-group. Throws InputError on an empty size, a zero, ranks that differ, or a size that no launch can
/// hold.
[[nodiscard]] HONE_API FoldedSize fold_size(cl_device_id device, const std::vector<std::uint64_t>& global,
                                            const FoldOptions& options = {});

/// A work-group for `global` items that this kernel can run with, and that wastes little. Up to three
/// dimensions and under the device's own limits, it needs no folding, so it suits an ordinary launch too.
/// Throws as `fold_size` does.
[[nodiscard]] HONE_API std::vector<std::uint64_t> choose_local_size(cl_kernel kernel, cl_device_id device,
                                                                    const std::vector<std::uint64_t>& global,
                                                                    const LaunchLimits& limits = {});

}  // namespace hone
