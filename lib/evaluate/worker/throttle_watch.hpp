#pragma once

#include <functional>
#include <future>
#include <optional>
#include <string>

#include "backend/backend.hpp"
#include "base/stopwatch.hpp"

namespace hone::detail {

/// Learns whether a GPU lowers its clocks while kernels are timed. Asking can block, so it asks on a thread.
class ThrottleWatch {
public:
    /// `read_reasons` gives NVML's bits.
    explicit ThrottleWatch(std::function<std::uint64_t()> read_reasons, double period_ms = 250)
        : read_reasons_(std::move(read_reasons)), period_ms_(period_ms)
    {
    }

    /// Call it as a timing starts. Gives a warning once two readings in a row have shown throttling.
    [[nodiscard]] std::optional<std::string> poll();

private:
    std::function<std::uint64_t()> read_reasons_;
    double period_ms_;
    Stopwatch since_asked_;
    std::uint64_t last_reasons_ = 0;
    std::future<std::uint64_t> reading_;
};

/// Null if the device does not tell.
[[nodiscard]] std::unique_ptr<ThrottleWatch> watch_throttling(const Backend& backend);

}  // namespace hone::detail
