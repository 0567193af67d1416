#pragma once

#include <filesystem>

#include "base/os/descriptor.hpp"

namespace hone::detail {

/// Keeps out every other holder of the same path on this machine. The system releases it if the process dies.
class FileLock {
public:
    /// Waits for its turn. The file, in the temporary folder, exists only while it is held. Throws
    /// MachineError.
    explicit FileLock(std::filesystem::path path);
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;
    ~FileLock();

private:
    std::filesystem::path path_;
    Descriptor file_;
};

}  // namespace hone::detail
