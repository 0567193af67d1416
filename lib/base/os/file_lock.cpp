#include "base/os/file_lock.hpp"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hone/error.hpp"

namespace hone::detail {

FileLock::FileLock(std::filesystem::path path) : path_(std::move(path))
{
    // The holder before may have removed the file that this one waited on.
    for (struct stat status{}; status.st_nlink == 0;) {
        file_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
        const bool is_locked =
            file_.is_open() && ::flock(file_.get(), LOCK_EX) == 0 && ::fstat(file_.get(), &status) == 0;
        if (!is_locked && errno != EINTR)
            throw MachineError("cannot lock " + path_.string() + ": " + std::strerror(errno) +
                               "; set $TMPDIR to a folder on a local disk");
    }
}

FileLock::~FileLock()
{
    ::unlink(path_.c_str());
}

}  // namespace hone::detail
