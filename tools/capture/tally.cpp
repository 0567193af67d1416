#include "capture/tally.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/os/descriptor.hpp"
#include "base/wire.hpp"

namespace hone::capture {
namespace {

using detail::LaunchCounts;

/// A program that tunes itself builds a kernel in thousands of ways.
constexpr std::size_t max_builds = 32;

struct Tallies {
    std::mutex mutex;
    std::map<std::string, std::map<std::pair<const detail::ProgramRecord*, cl_device_id>, Tally>, std::less<>>
        by_name;
};
Tallies& tallies = *new Tallies;

const std::filesystem::path& record_folder()
{
    const char* const name = std::getenv(detail::record_folder_variable);
    static const auto& folder = *new std::filesystem::path(name != nullptr ? name : "");
    return folder;
}

}  // namespace

const std::optional<detail::CaptureSettings>& capture_settings()
{
    static const auto& settings = *[] {
        auto* const read = new std::optional<detail::CaptureSettings>;
        quietly([&] {
            std::ostringstream bytes;
            bytes << std::ifstream(record_folder() / "settings").rdbuf();
            *read = detail::wire::decode<detail::CaptureSettings>(std::as_bytes(std::span(bytes.view())));
        });
        return read;
    }();
    return settings;
}

void save_bytes(const std::filesystem::path& file, std::span<const std::byte> content)
{
    // Passing this limit would end the program with a signal.
    if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && content.size() > limit.rlim_cur)
        throw Refusal("its data pass the limit on a file's size (ulimit -f)");
    std::ofstream stream(file, std::ios::binary);
    if (!stream.write(reinterpret_cast<const char*>(content.data()), std::ssize(content)).flush())
        throw Refusal(std::string("its data could not be written: ") + std::strerror(errno));
}

Tally& Tally::of(const detail::ProgramRecord& program, const std::string& name, cl_device_id device)
{
    std::unique_lock lock(tallies.mutex);
    auto& of_name = tallies.by_name[name];
    if (const auto found = of_name.find({&program, device}); found != of_name.end())
        return found->second;
    lock.unlock();
    auto* const platform = ask<cl_platform_id>(&Table::clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    const detail::KernelRecord kernel{.name = name,
                                      .device = ask_text(&Table::clGetDeviceInfo, device, CL_DEVICE_NAME),
                                      .platform =
                                          ask_text(&Table::clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                                      .program = program};
    lock.lock();
    const auto [found, is_new] = of_name.try_emplace({&program, device});
    Tally& tally = found->second;
    if (is_new)
        quietly([&] { tally.open(kernel, of_name.size() - 1); });
    return tally;
}

void Tally::open(const detail::KernelRecord& kernel, std::size_t earlier_builds)
{
    std::string name = record_folder() / "XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
        return;
    folder_ = name;
    save_bytes(folder_ / "counts", std::as_bytes(std::span(&unshared_, 1)));
    const detail::Descriptor file(::open((folder_ / "counts").c_str(), O_RDWR | O_CLOEXEC));
    void* const mapped = ::mmap(nullptr, sizeof unshared_, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (mapped != MAP_FAILED)
        counts_ = static_cast<LaunchCounts*>(mapped);
    save_bytes(folder_ / "kernel", detail::wire::encode(kernel));

    const std::vector<std::string>& chosen = capture_settings()->kernels;
    if (!chosen.empty() && std::ranges::count(chosen, kernel.name) == 0)
        return;
    if (kernel.program.sources.empty())
        refuse("it was built from a binary; if the program caches its builds, clear that cache");
    else if (earlier_builds >= max_builds)
        refuse("the program had already built it in " + std::to_string(max_builds) + " other ways");
    else
        min_items_ = 1;
}

LaunchCounts::Timed* Tally::next_timing() const
{
    const std::uint64_t number = std::atomic_ref(counts_->launches).load(std::memory_order_relaxed);
    if (number < LaunchCounts::first_launches)
        return &counts_->first;
    // One in 16. Multiples of the golden ratio keep step with no loop of the program's.
    return (number * 0x9e3779b97f4a7c15) >> 60 == 0 ? &counts_->later : nullptr;
}

bool Tally::claim(std::uint64_t items)
{
    std::uint64_t wanted = min_items_;
    return items >= wanted && min_items_.compare_exchange_strong(wanted, 2 * items);
}

void Tally::withdraw(std::uint64_t items)
{
    std::uint64_t claimed = 2 * items;
    min_items_.compare_exchange_strong(claimed, 1);
}

void Tally::ask_for_another(std::uint64_t items)
{
    constexpr int max_idle_launches = 3;
    if (std::uint64_t claimed = 2 * items; ++idle_launches_ <= max_idle_launches)
        min_items_.compare_exchange_strong(claimed, items);
}

void Tally::refuse(std::string_view reason) const
{
    quietly([&] { save_bytes(folder_ / "refusal", std::as_bytes(std::span(reason))); });
}

}  // namespace hone::capture
