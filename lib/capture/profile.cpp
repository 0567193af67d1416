#include "capture/profile.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/hash.hpp"
#include "base/os/file.hpp"
#include "base/wire.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

template <class Record>
Record decode_record(const std::string& bytes)
{
    return wire::decode<Record>(std::as_bytes(std::span(bytes)));
}

double estimate_time_ms(const LaunchCounts& counts)
{
    const auto mean_ms = [](const LaunchCounts::Timed& timed) {
        return timed.count == 0
                   ? 0
                   : static_cast<double>(timed.total_ns) / static_cast<double>(timed.count) / 1e6;
    };
    const std::uint64_t first = std::min(counts.launches, LaunchCounts::first_launches);
    return static_cast<double>(first) * mean_ms(counts.first) +
           static_cast<double>(counts.launches - first) *
               mean_ms(counts.later.count > 0 ? counts.later : counts.first);
}

/// Of launches of one size, one that changed some memory is the better reference.
std::pair<std::uint64_t, bool> merit_of(const LaunchRecord& launch, const fs::path& data)
{
    return {element_count(launch.global),
            std::ranges::any_of(fs::directory_iterator(data),
                                [](const auto& file) { return file.path().extension() == ".after"; })};
}

void add_process(const fs::path& folder, KernelProfile& profile)
{
    LaunchCounts counts;
    const std::string bytes = read_file(folder / "counts");
    std::memcpy(static_cast<void*>(&counts), bytes.data(), std::min(bytes.size(), sizeof counts));
    profile.launches += counts.launches;
    profile.time_ms += estimate_time_ms(counts);
    if (exists(folder / "refusal"))
        profile.refusal = read_file(folder / "refusal");
    for (const fs::path& data : fs::directory_iterator(folder)) {
        if (!exists(data / "launch"))
            continue;
        auto launch = decode_record<LaunchRecord>(read_file(data / "launch"));
        if (!profile.launch || merit_of(launch, data) > merit_of(*profile.launch, profile.data)) {
            profile.launch = std::move(launch);
            profile.data = data;
        }
    }
}

}  // namespace

std::vector<KernelProfile> read_profile(const fs::path& records)
{
    std::map<std::string, KernelProfile> by_build;
    std::error_code ignored;
    for (const fs::directory_entry& folder : fs::directory_iterator(records, ignored)) {
        if (!folder.is_directory(ignored))
            continue;
        try {
            const std::string bytes = read_file(folder.path() / "kernel");
            auto kernel = decode_record<KernelRecord>(bytes);
            KernelProfile& profile = by_build[digest(bytes)];
            profile.kernel = std::move(kernel);
            add_process(folder, profile);
        } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
            // Its process died while it wrote the record.
        }
    }
    std::vector<KernelProfile> profiles;
    for (auto& [build, profile] : by_build)
        if (profile.launches > 0)
            profiles.push_back(std::move(profile));
    std::ranges::stable_sort(profiles, std::greater(), &KernelProfile::time_ms);
    return profiles;
}

}  // namespace hone::detail
