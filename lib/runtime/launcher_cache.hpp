#pragma once

#include "base/recent_map.hpp"
#include "runtime/launcher.hpp"
#include "runtime/program_cache.hpp"

namespace hone::detail {

/// How many sizes a kernel keeps ready to launch. An older one costs microseconds to prepare again.
inline constexpr std::size_t max_sizes_kept = 1024;

/// Makes launchers for one device, which share their built kernels and their scratch memory. Safe across
/// threads.
class LauncherCache {
public:
    /// `folder` is as for a ProgramCache.
    LauncherCache(DeviceContext device, std::filesystem::path folder);

    [[nodiscard]] const DeviceContext& device() const { return *device_; }
    [[nodiscard]] ProgramCache& programs() { return programs_; }

    /// Builds what has not been built. Throws InputError with the compiler's log, BadSignature, OverLimits or
    /// ClError.
    [[nodiscard]] std::shared_ptr<Launcher> make(Plan plan);

    /// The same for one configuration's plan. Throws WrongAnswer too if the configuration misses a known
    /// answer here.
    [[nodiscard]] std::shared_ptr<Launcher> make_checked(const Dispatchable& kernel,
                                                         const Configuration& values, Plan plan);

private:
    using HashedSource = std::pair<std::shared_ptr<const std::string>, std::uint64_t>;

    [[nodiscard]] std::uint64_t hash_of(const std::shared_ptr<const std::string>& source);
    [[nodiscard]] std::shared_ptr<KernelFamily> family_of(const Plan& plan);
    [[nodiscard]] std::shared_ptr<KernelFamily> build_family(const Plan& plan);

    std::shared_ptr<const DeviceContext> device_;
    ProgramCache programs_;
    RecentMap<KernelFamily> families_{max_programs_kept};
    /// By address, which cannot come to mean another while the source is held here.
    RecentMap<HashedSource> source_hashes_{16};
    std::shared_ptr<ScratchPool> pool_;
};

/// For the device of an application's queue. Throws InputError if there is no queue.
[[nodiscard]] std::shared_ptr<LauncherCache>
launchers_for(cl_command_queue queue, std::filesystem::path folder = default_program_folder());

}  // namespace hone::detail
