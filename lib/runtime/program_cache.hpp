#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <string>

#include "backend/opencl/build.hpp"
#include "base/once_map.hpp"

namespace hone::detail {

/// $HONE_PROGRAM_CACHE, else hone/programs in the user's cache. Empty if that variable is "off".
[[nodiscard]] std::filesystem::path default_program_folder();

/// How many built programs are kept in memory. A macro that follows a size makes a new one for each.
inline constexpr std::size_t max_programs_kept = 256;

/// Builds programs for one device, and keeps them in memory and on disk. Safe across threads and processes. A
/// folder that is damaged or cannot be written only costs time. Past $HONE_PROGRAM_CACHE_MAX_MB, the files
/// that were not used for longest are removed.
class ProgramCache {
public:
    /// With an empty `folder`, nothing is read from or written to disk.
    /// Throws InputError if that limit is no number.
    ProgramCache(DeviceContext device, std::filesystem::path folder);

    [[nodiscard]] const DeviceContext& device() const { return device_; }

    [[nodiscard]] Build get(const Program& program);

    /// What `judge` said of this plan on this device and driver, in this process or an earlier one. It is
    /// called if it has not yet.
    [[nodiscard]] std::string verdict_on(const Plan& plan, const std::function<std::string()>& judge);

    /// How many programs had to be compiled from their source.
    [[nodiscard]] std::size_t compiled_count() const { return compiled_count_; }

private:
    [[nodiscard]] Build load_or_compile(const Program& program, const std::string& key);
    /// `content` is asked for only if it can be saved.
    void save(const std::string& key, const std::function<std::string()>& content);

    DeviceContext device_;
    std::filesystem::path folder_;
    std::uint64_t max_folder_bytes_;
    OnceMap<std::string, Build> builds_{max_programs_kept};
    OnceMap<std::string, std::string> verdicts_{max_programs_kept};
    std::atomic<std::size_t> compiled_count_ = 0;
    std::atomic<bool> is_writable_ = true;
};

}  // namespace hone::detail
