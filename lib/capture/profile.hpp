#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "capture/record.hpp"

namespace hone::detail {

/// One kernel of one build on one model of device, over all of a program's processes.
struct KernelProfile {
    KernelRecord kernel;
    std::uint64_t launches = 0;
    double time_ms = 0;  ///< on the device; past a kernel's first launches, from a sample of them

    std::optional<LaunchRecord> launch;  ///< the largest that was recorded
    std::filesystem::path data;          ///< the folder of its memory
    std::string refusal;                 ///< why there is none; empty if it was not asked for
};

/// What a Recorder's folder holds, the most time first.
[[nodiscard]] std::vector<KernelProfile> read_profile(const std::filesystem::path& records);

}  // namespace hone::detail
