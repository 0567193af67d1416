#include "evaluate/worker/nvml.hpp"

#include <fmt/format.h>

#include "base/os/system.hpp"

namespace hone::detail {
namespace {

/// The name that NVML knows the device by: two cards of one model differ in nothing else.
std::string nvml_uuid(const std::array<unsigned char, 16>& bytes)
{
    std::string text = "GPU";
    for (std::size_t i = 0; i < bytes.size(); ++i)
        text += fmt::format("{}{:02x}", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
    return text;
}

}  // namespace

NvmlCard::NvmlCard(const std::array<unsigned char, 16>& uuid)
{
    const SharedLibrary nvml("libnvidia-ml.so.1");
    auto* start = nvml.find<int()>("nvmlInit_v2");
    auto* find_card = nvml.find<int(const char*, void**)>("nvmlDeviceGetHandleByUUID");
    if (start == nullptr || find_card == nullptr) {
        obstacle_ = "libnvidia-ml.so.1 cannot be loaded";
    } else if (start() != 0 || find_card(nvml_uuid(uuid).c_str(), &card_) != 0) {
        obstacle_ = "NVML does not find this GPU";
    } else {
        millijoules_ = nvml.find<Counter>("nvmlDeviceGetTotalEnergyConsumption");
        throttle_reasons_ = nvml.find<Counter>("nvmlDeviceGetCurrentClocksThrottleReasons");
    }
}

std::optional<std::uint64_t> NvmlCard::read(Counter* counter) const
{
    unsigned long long value = 0;
    if (counter == nullptr || counter(card_, &value) != 0)
        return std::nullopt;
    return value;
}

std::optional<double> NvmlCard::joules() const
{
    const auto millijoules = read(millijoules_);
    return millijoules ? std::optional(static_cast<double>(*millijoules) / 1000) : std::nullopt;
}

std::uint64_t NvmlCard::throttle_reasons() const
{
    return read(throttle_reasons_).value_or(0);
}

}  // namespace hone::detail
