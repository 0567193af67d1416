#include "evaluate/worker/throttle_watch.hpp"

#include <utility>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "evaluate/worker/nvml.hpp"

namespace hone::detail {
namespace {

/// The other bits stand for an idle card, or for clocks that somebody chose.
std::optional<std::string_view> cause_of_throttling(std::uint64_t reasons)
{
    constexpr std::uint64_t power = 0x4 | 0x80, heat = 0x20 | 0x40, hardware = 0x8;
    if ((reasons & heat) != 0)
        return "it is too hot";
    if ((reasons & power) != 0)
        return "it is at its power limit";
    if ((reasons & hardware) != 0)
        return "its hardware protects itself";
    return std::nullopt;
}

}  // namespace

std::optional<std::string> ThrottleWatch::poll()
{
    std::optional<std::string_view> cause;
    if (reading_.valid() && reading_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        const std::uint64_t reasons = reading_.get();
        cause = cause_of_throttling(reasons & std::exchange(last_reasons_, reasons));
    }
    if (!reading_.valid() && since_asked_.elapsed_ms() >= period_ms_) {
        since_asked_ = {};
        reading_ = std::async(std::launch::async, std::ref(read_reasons_));
    }
    if (!cause)
        return std::nullopt;
    return fmt::format("the GPU lowers its clocks because {}, so times depend on what ran before; "
                       "measure.cooldown_seconds lets it rest",
                       *cause);
}

std::unique_ptr<ThrottleWatch> watch_throttling(const Backend& backend)
{
    if (!driver_traits(backend.device()).has_nvml)
        return nullptr;
    return std::make_unique<ThrottleWatch>(
        [uuid = backend.uuid(), card = std::optional<NvmlCard>()]() mutable {
            return (card ? *card : card.emplace(uuid)).throttle_reasons();
        });
}

}  // namespace hone::detail
