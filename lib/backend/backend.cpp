#include "backend/backend.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/backends.hpp"

namespace hone::detail {

#define HONE_DECLARE(name) BackendKind name##_backend();
HONE_FOR_EACH_BACKEND(HONE_DECLARE)
#undef HONE_DECLARE

const Named<BackendKind>& backend_kinds()
{
#define HONE_ENTRY(name) {#name, name##_backend()},
    static const Named<BackendKind> kinds{HONE_FOR_EACH_BACKEND(HONE_ENTRY)};
#undef HONE_ENTRY
    return kinds;
}

std::vector<Device> list_backend_devices()
{
    std::vector<Device> devices;
    for (const auto& [name, kind] : backend_kinds()) {
        for (Device& device : kind.list_devices()) {
            device.index = static_cast<int>(devices.size());
            devices.push_back(std::move(device));
        }
    }
    return devices;
}

std::unique_ptr<Backend> open_backend(int index)
{
    int first = 0;
    for (const auto& [name, kind] : backend_kinds()) {
        const auto count = static_cast<int>(kind.list_devices().size());
        if (index >= first && index < first + count)
            return kind.open(index - first);
        first += count;
    }
    throw DeviceError(DeviceError::Cause::other, fmt::format("there is no device {}", index));
}

void Stream::fill(const Argument& /*argument*/, void* /*handle*/, std::span<const std::byte> /*element*/,
                  RunPlace /*place*/)
{
    throw Error("this stream cannot fill a buffer");
}

void Stream::copy(const Argument& /*argument*/, void* /*from*/, void* /*to*/, RunPlace /*place*/)
{
    throw Error("this stream cannot copy a buffer");
}

void Stream::read_back(void* /*handle*/, std::size_t /*offset*/, std::span<std::byte> /*content*/)
{
    throw Error("this stream cannot read a buffer");
}

double Backend::elapsed_ms()
{
    // A coarse timer can read zero, and a time of zero would make every rate infinite.
    const std::vector<double> stretches = stretches_ms();
    return std::max(std::accumulate(stretches.begin(), stretches.end(), 0.0), 1e-6);
}

void Memory::view(const std::function<void(std::span<const std::byte>)>& reader) const
{
    Bytes content(argument().size_bytes());
    read(0, content);
    reader(content);
}

std::string spell_size(std::span<const std::uint64_t> size)
{
    return fmt::format("{}", fmt::join(size, " x "));
}

}  // namespace hone::detail
