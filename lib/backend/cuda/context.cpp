#include "backend/cuda/context.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

namespace hone::detail::cuda {

const Driver& driver()
{
    static const Driver loaded;
    return loaded;
}

DeviceError error_of(Code code, std::string_view doing)
{
    const char* name = nullptr;
    driver().error_name(code, &name);
    using Cause = DeviceError::Cause;
    return {code == out_of_memory      ? Cause::out_of_memory
            : code == out_of_resources ? Cause::over_limits
                                       : Cause::other,
            fmt::format("{} while {}", name != nullptr ? name : fmt::format("CUDA error {}", code), doing)};
}

void check(Code code, std::string_view doing)
{
    if (code != 0)
        throw error_of(code, doing);
}

std::string name_of(int device)
{
    std::array<char, 256> name{};
    check(driver().device_name(name.data(), name.size() - 1, device), "asking for the device's name");
    return name.data();
}

int Context::open()
{
    if (device_)
        return *device_;
    constexpr std::string_view opening = "opening the device";
    if (!driver().library.is_loaded())
        throw DeviceError(DeviceError::Cause::other, driver().library.error());
    int device = 0;
    check(driver().init(0), opening);
    check(driver().device_at(&device, info_.index), opening);
    // When a device drops out, its index passes to the next one.
    if (name_of(device) != info_.name)
        throw DeviceError(DeviceError::Cause::other, "it is no longer listed");
    Handle context = nullptr;
    check(driver().retain_context(&context, device), opening);
    check(driver().set_context(context), opening);
    return device_.emplace(device);
}

void fill(void* target, std::size_t size_bytes, std::span<const std::byte> pattern)
{
    constexpr std::string_view filling = "filling a buffer";
    if (size_bytes == 0)
        return;
    std::uint32_t word = 0;
    std::memcpy(&word, pattern.data(), std::min(pattern.size(), sizeof word));
    switch (pattern.size()) {
    case 1:
        return check(driver().fill_8(target, static_cast<std::uint8_t>(word), size_bytes, stream), filling);
    case 2:
        return check(driver().fill_16(target, static_cast<std::uint16_t>(word), size_bytes / 2, stream),
                     filling);
    case 4: return check(driver().fill_32(target, word, size_bytes / 4, stream), filling);
    default: break;
    }
    // The driver repeats no other pattern, so what is there is doubled until the buffer is full.
    check(driver().write(target, pattern.data(), pattern.size(), stream), filling);
    for (std::size_t done = pattern.size(); done < size_bytes; done *= 2)
        check(driver().copy(static_cast<std::byte*>(target) + done, target, std::min(done, size_bytes - done),
                            stream),
              filling);
}

}  // namespace hone::detail::cuda
