#include "backend/backend.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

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

const BackendKind& backend_kind(const std::string& name)
{
    if (const BackendKind* kind = backend_kinds().find(name))
        return *kind;
    throw InputError(fmt::format("there is no back end '{}'; there are {}", name,
                                 fmt::join(std::views::keys(backend_kinds()), ", ")));
}

std::optional<Errors> DeviceComparer::pass(const Memory& output, const Memory& reference,
                                           const Acceptance& acceptance, const Bytes& poison)
{
    if (is_float(output.argument().type.scalar))
        return pass_floats(output, reference, acceptance, poison);
    return are_equal(output, reference) ? std::optional(Errors{}) : std::nullopt;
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

void check_group_limits(const Device& device, const Launch& launch)
{
    for (std::size_t axis = 0; axis < std::min<std::size_t>(launch.local.size(), 3); ++axis)
        if (launch.local[axis] > device.max_work_item_sizes[axis])
            throw OverLimits(fmt::format("a work-group of {} passes the device's limit of {} in dimension {}",
                                         spell_size(launch.local), device.max_work_item_sizes[axis], axis));
    if (const std::uint64_t items = element_count(launch.local); items > device.max_work_group_size)
        throw OverLimits(fmt::format("a work-group of {} items passes the device's limit of {}", items,
                                     device.max_work_group_size));
}

std::string spell_size(std::span<const std::uint64_t> size)
{
    return fmt::format("{}", fmt::join(size, " x "));
}

}  // namespace hone::detail
