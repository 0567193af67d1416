#include "base/os/file.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <limits>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include "base/os/descriptor.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "hone/error.hpp"

namespace hone::detail {
namespace {

[[noreturn]] void fail_to_write(const std::filesystem::path& path, int error)
{
    const std::string message = fmt::format("cannot write {}: {}", path.string(), std::strerror(error));
    if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO || error == EMFILE ||
        error == ENFILE)
        throw MachineError(message);
    throw InputError(message);
}

/// Returns errno, or 0.
int write_whole(const std::filesystem::path& path, std::string_view content, int mode = O_TRUNC)
{
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666));
    if (!file.is_open())
        return errno;
    while (!content.empty()) {
        const ssize_t written = ::write(file.get(), content.data(), content.size());
        if (written < 0 && errno != EINTR)
            return errno;
        content.remove_prefix(std::max<ssize_t>(written, 0));
    }
    return 0;
}

}  // namespace

std::string read_file(const std::filesystem::path& path)
{
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string content;
    std::array<char, 65536> block{};
    while (file.is_open()) {
        const ssize_t got = ::read(file.get(), block.data(), block.size());
        if (got == 0)
            return content;
        if (got > 0)
            content.append(block.data(), got);
        else if (errno != EINTR)
            break;
    }
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
}

void write_file(const std::filesystem::path& path, std::string_view content)
{
    // Renaming over /dev/stdout or a link would replace the link itself.
    std::error_code ignored;
    const auto status = std::filesystem::symlink_status(path, ignored);
    if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
        if (const int error = write_whole(path, content))
            fail_to_write(path, error);
        return;
    }

    static std::atomic<unsigned> drafts = 0;
    const std::string draft = fmt::format("{}.{}-{}.tmp", path.string(), ::getpid(), drafts++);
    int error = write_whole(draft, content);
    if (error == 0 && ::rename(draft.c_str(), path.c_str()) != 0)
        error = errno;
    if (error != 0) {
        ::unlink(draft.c_str());
        fail_to_write(path, error);
    }
}

void append_to_file(const std::filesystem::path& path, std::string_view content)
{
    if (const int error = write_whole(path, content, O_APPEND))
        fail_to_write(path, error);
}

std::optional<std::string> why_unwritable(const std::filesystem::path& folder)
{
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (!error) {
        std::string name = folder / "hone-XXXXXX";
        const Descriptor file(::mkostemp(name.data(), O_CLOEXEC));
        error.assign(file.is_open() ? 0 : errno, std::generic_category());
        // Passing the limit on a file's size would end this process.
        rlimit limit{};
        ::getrlimit(RLIMIT_FSIZE, &limit);
        const auto bytes = static_cast<off_t>(std::min<rlim_t>(limit.rlim_cur, 4 << 20));
        if (file.is_open()) {
            ::unlink(name.c_str());
            error.assign(bytes > 0 ? ::posix_fallocate(file.get(), 0, bytes) : EFBIG,
                         std::generic_category());
        }
    }
    if (!error)
        return std::nullopt;
    return fmt::format("cannot write in {}: {}", folder.string(), error.message());
}

std::optional<std::string> shortage_in(std::string_view log)
{
    for (const std::string& line : split(log, '\n'))
        for (const char* words :
             {"No space left on device", "Disk quota exceeded", "File too large", "File size limit exceeded",
              "Too many open files", "Too many open files in system", "Read-only file system"})
            if (trim(line).ends_with(fmt::format(": {}", words)))
                return words;
    return std::nullopt;
}

std::uint64_t free_disk_bytes(std::filesystem::path path)
{
    std::error_code error;
    for (path = std::filesystem::absolute(path, error); !path.empty(); path = path.parent_path()) {
        const auto space = std::filesystem::space(path, error);
        if (!error)
            return space.available;
        if (path == path.root_path())
            break;
    }
    return std::numeric_limits<std::uint64_t>::max();
}

TemporaryFolder::TemporaryFolder(std::string_view prefix)
{
    std::string name = fmt::format("{}/{}-XXXXXX", environment_variable("TMPDIR").value_or("/tmp"), prefix);
    if (::mkdtemp(name.data()) == nullptr)
        throw MachineError(
            fmt::format("cannot make the temporary folder {}: {}", name, std::strerror(errno)));
    path_ = name;
}

TemporaryFolder::~TemporaryFolder()
{
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace hone::detail
