#pragma once

#include <span>
#include <string>

#include "base/os/descriptor.hpp"

namespace hone::detail {

/// A file in memory, which other processes can read or run. Nothing is left of it if this process is killed.
class MemoryFile {
public:
    /// Throws MachineError.
    explicit MemoryFile(std::span<const std::byte> content);

    [[nodiscard]] std::string path() const;

private:
    Descriptor file_;
};

}  // namespace hone::detail
