// Preloaded into a program, it takes from the files under $HONE_POOR_FOLDER what $HONE_POOR_IN names: "locks"
// fail as on NFS without its lock service, "flock" as on Lustre mounted without that option, and "mmap" as on
// FUSE. With "network" everything works, but the file system says that it is NFS.

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "hone/export.hpp"

namespace {

bool is_poor(const std::string& path, const std::string& feature)
{
    const char *folder = std::getenv("HONE_POOR_FOLDER"), *features = std::getenv("HONE_POOR_IN");
    return folder != nullptr && features != nullptr && path.starts_with(folder) &&
           std::string(features).find(feature) != std::string::npos;
}

bool is_poor(int file, const std::string& feature)
{
    std::error_code ignored;
    return is_poor(std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored), feature);
}

template <class Function>
Function* original(Function& /*ours*/, const char* name)
{
    return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

}  // namespace

// The system's headers name these parameters with reserved words.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" HONE_API int fcntl(int file, int command, ...)
{
    std::va_list rest;
    va_start(rest, command);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    if ((command == F_SETLK || command == F_SETLKW || command == F_GETLK) &&
        (is_poor(file, "locks") || is_poor(file, "flock"))) {
        errno = is_poor(file, "locks") ? ENOLCK : ENOSYS;
        return -1;
    }
    return original(fcntl, "fcntl64")(file, command, argument);
}

extern "C" HONE_API void* mmap(void* place, std::size_t size, int access, int flags, int file,
                               off_t offset) noexcept
{
    if ((flags & MAP_SHARED) != 0 && file >= 0 && is_poor(file, "mmap")) {
        errno = ENODEV;
        return MAP_FAILED;
    }
    return original(mmap, "mmap64")(place, size, access, flags, file, offset);
}

extern "C" HONE_API int statfs(const char* path, struct statfs* status) noexcept
{
    const int code = original(statfs, "statfs64")(path, status);
    if (is_poor(path, "network"))
        status->f_type = 0x6969;
    return code;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
