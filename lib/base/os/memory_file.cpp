#include "base/os/memory_file.hpp"

#include <cerrno>
#include <cstring>

#include <fmt/format.h>
#include <sys/mman.h>

#include "hone/error.hpp"

namespace hone::detail {

MemoryFile::MemoryFile(std::span<const std::byte> content) : file_(::memfd_create("hone", MFD_CLOEXEC))
{
    while (!content.empty()) {
        const ssize_t written = ::write(file_.get(), content.data(), content.size());
        if (written < 0 && errno != EINTR)
            throw MachineError(fmt::format("cannot keep a file in memory: {}", std::strerror(errno)));
        content = content.subspan(written < 0 ? 0 : written);
    }
}

std::string MemoryFile::path() const
{
    return fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get());
}

}  // namespace hone::detail
