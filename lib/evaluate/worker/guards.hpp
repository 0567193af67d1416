#pragma once

#include "backend/backend.hpp"

namespace hone::detail {

/// A pattern in a buffer's margins, which shows a write out of bounds.
class Guards {
public:
    static constexpr std::size_t wanted_bytes = 16384;

    explicit Guards(Memory& memory);

    void restore() const;
    /// Says where a guard was written, if one was.
    [[nodiscard]] std::optional<std::string> find_overrun() const;

private:
    Memory& memory_;
    std::size_t size_;
    std::array<std::ptrdiff_t, 2> offsets_;
    Bytes pattern_;  ///< of the one before, then the one after
};

}  // namespace hone::detail
