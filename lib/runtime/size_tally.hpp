#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "hone/device.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// Counts the calls at a size that has no winner of its own, into the file in $HONE_RECORD. Safe across
/// threads.
///
/// It writes when the count doubles, when it is destroyed and when the program exits. So a program that is
/// killed has still recorded each size, and half of its calls.
class SizeTally {
public:
    /// Null unless that variable is set.
    [[nodiscard]] static std::shared_ptr<SizeTally> start(const std::string& campaign,
                                                          const Variables& variables, const Device& device);

    SizeTally(std::filesystem::path file, std::string campaign, Variables variables, std::string device);
    SizeTally(const SizeTally&) = delete;
    SizeTally& operator=(const SizeTally&) = delete;
    ~SizeTally();

    void count_call();

private:
    /// With the lock of all tallies held.
    void write() noexcept;

    std::filesystem::path file_;
    std::string campaign_;
    Variables variables_;
    std::string device_;
    std::atomic<std::uint64_t> calls_ = 0;
    std::uint64_t written_ = 0;
};

}  // namespace hone::detail
