#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>

#include "capture/dispatch.hpp"
#include "capture/record.hpp"

namespace hone::capture {

/// Why a launch cannot be recorded, in words that follow the kernel's name.
class Refusal : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Nothing unless `hone capture` is waiting for records.
[[nodiscard]] const std::optional<detail::CaptureSettings>& capture_settings();

/// Throws Refusal.
void save_bytes(const std::filesystem::path& file, std::span<const std::byte> content);

/// What this process has seen of one kernel, of one build, on one device. It lasts as long as the process.
class Tally {
public:
    [[nodiscard]] static Tally& of(const detail::ProgramRecord& program, const std::string& name,
                                   cl_device_id device);

    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

    /// Where the time of the next launch goes, or null if that is not one of those that are timed.
    [[nodiscard]] detail::LaunchCounts::Timed* next_timing() const;
    void count_launch() const { ++std::atomic_ref(counts_->launches); }

    /// Whether the caller is to record its launch. The first is recorded, and since that is often a trial, so
    /// is each that has twice the work-items of the last.
    [[nodiscard]] bool claim(std::uint64_t items);
    /// Lets another launch take the place of one that came to nothing.
    void withdraw(std::uint64_t items);
    /// The same for one that changed no memory and so makes a poor reference, but only the first few times.
    void ask_for_another(std::uint64_t items);
    void refuse(std::string_view reason) const;

private:
    void open(const detail::KernelRecord& kernel, std::size_t earlier_builds);

    std::filesystem::path folder_;
    detail::LaunchCounts unshared_;
    /// A mapped file, which outlives a process that ends without warning.
    detail::LaunchCounts* counts_ = &unshared_;
    std::atomic<std::uint64_t> min_items_ = UINT64_MAX;
    std::atomic<int> idle_launches_ = 0;
};

}  // namespace hone::capture
