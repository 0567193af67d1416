#include "evaluate/worker/guards.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "plan/verify/poison.hpp"

namespace hone::detail {

Guards::Guards(Memory& memory)
    : memory_(memory), size_(memory.margin_bytes()),
      offsets_{-static_cast<std::ptrdiff_t>(size_),
               static_cast<std::ptrdiff_t>(memory.argument().size_bytes())},
      pattern_(guard_pattern(memory.argument().type.scalar, 2 * size_, hash_text(memory.argument().name)))
{
}

void Guards::restore() const
{
    for (std::size_t side = 0; side < 2 && size_ > 0; ++side)
        memory_.write(offsets_[side], std::span(pattern_).subspan(side * size_, size_));
}

std::optional<std::string> Guards::find_overrun() const
{
    Bytes found(pattern_.size());
    for (std::size_t side = 0; side < 2 && size_ > 0; ++side)
        memory_.read(offsets_[side], std::span(found).subspan(side * size_, size_));
    if (found == pattern_)
        return std::nullopt;
    const Argument& argument = memory_.argument();
    const auto place = static_cast<std::size_t>(std::ranges::mismatch(found, pattern_).in1 - found.begin());
    const std::size_t element_bytes = argument.element_bytes(), count = argument.size_bytes() / element_bytes;
    if (place < size_)
        return fmt::format("wrote out of bounds, before the start of '{}' at index -{}", argument.name,
                           (size_ - place + element_bytes - 1) / element_bytes);
    return fmt::format("wrote out of bounds, past the end of '{}' at index {}; it has {} elements",
                       argument.name, count + (place - size_) / element_bytes, count);
}

}  // namespace hone::detail
