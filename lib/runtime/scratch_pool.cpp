#include "runtime/scratch_pool.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "plan/verify/poison.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_scratch_sets = 64;

/// A large buffer is not kept for a launch that needs far less.
bool can_stand_in(const Argument& held, const Argument& wanted, const Device& device)
{
    if (held.kind == ArgumentKind::image || wanted.kind == ArgumentKind::image)
        return has_same_layout(held, wanted) && held.value == wanted.value;
    const std::uint64_t size = wanted.size_bytes();
    return held.size_bytes() >= size && held.size_bytes() <= std::max(2 * size, device.global_mem_size / 16);
}

}  // namespace

const ScratchSet::Slot& ScratchSet::fit(const DeviceContext& device, std::size_t number,
                                        const Argument& argument)
{
    slots_.resize(std::max(slots_.size(), number + 1));
    Slot& slot = slots_[number];
    if (slot.memory && can_stand_in(slot.memory->argument(), argument, device.info))
        return slot;

    Argument held = argument;
    const std::uint64_t before = slot.memory ? slot.memory->argument().size_bytes() : 0;
    // Sizes that creep upward would otherwise allocate at each call.
    if (const std::uint64_t roomy = before + before / 4;
        argument.kind != ArgumentKind::image && argument.size_bytes() > before &&
        argument.size_bytes() < roomy && roomy <= device.info.max_alloc_size)
        held = {.name = argument.name, .type = {Scalar::u8}, .shape = {roomy}, .role = Role::scratch};
    slot = {};
    size_bytes_ -= before;
    if (argument.kind == ArgumentKind::image && !argument.value.empty())
        slot.content = buffer_of_value(device, argument);
    slot.memory = std::make_unique<OpenClMemory>(device, cl::CommandQueue(), std::move(held), 0);
    size_bytes_ += slot.memory->argument().size_bytes();
    return slot;
}

std::shared_ptr<ScratchSet> ScratchPool::set_for(cl_command_queue queue, std::uint64_t owner)
{
    const std::scoped_lock lock(mutex_);
    const auto known =
        std::ranges::find_if(sets_, [&](const auto& set) { return set->serves(queue, owner); });
    if (known != sets_.end()) {
        sets_.splice(sets_.begin(), sets_, known);
        return sets_.front();
    }
    std::size_t kept = 0;
    for (std::uint64_t bytes = 0; const auto& older : sets_) {
        bytes += older->size_bytes();
        if (kept + 1 == max_scratch_sets || bytes > max_idle_bytes_)
            break;
        ++kept;
    }
    sets_.resize(kept);
    return sets_.emplace_front(std::make_shared<ScratchSet>(queue, owner));
}

cl::Buffer buffer_of_value(const DeviceContext& device, const Argument& argument)
{
    Bytes content = repeated(argument.value, argument.size_bytes());
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(device.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, content.size(), content.data(),
                      &code);
    check(code, fmt::format("allocating '{}'", argument.name));
    return buffer;
}

}  // namespace hone::detail
