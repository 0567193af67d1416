#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace hone::detail {

/// One NVIDIA card, as NVML sees it. Only reads: it changes no setting.
class NvmlCard {
public:
    /// `uuid` is `Backend::uuid`.
    explicit NvmlCard(const std::array<unsigned char, 16>& uuid);

    /// Why nothing can be read, or empty.
    [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

    /// Since the driver was loaded.
    [[nodiscard]] std::optional<double> joules() const;
    /// NVML's bits for why the clocks are low. Zero if it does not say.
    [[nodiscard]] std::uint64_t throttle_reasons() const;

private:
    using Counter = int(void*, unsigned long long*);

    [[nodiscard]] std::optional<std::uint64_t> read(Counter* counter) const;

    std::string obstacle_;
    void* card_ = nullptr;
    Counter* millijoules_ = nullptr;
    Counter* throttle_reasons_ = nullptr;
};

}  // namespace hone::detail
