#include "base/os/file_system.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/os/descriptor.hpp"

namespace hone::detail {

bool is_on_network(const std::filesystem::path& file)
{
    constexpr std::array<std::uint32_t, 11> types{
        0x6969,      // NFS
        0x517b,      // SMB
        0xff534d42,  // CIFS
        0xfe534d42,  // SMB2
        0x0bd00bd0,  // Lustre
        0x47504653,  // GPFS
        0x19830326,  // BeeGFS
        0x00c36400,  // Ceph
        0xaad7aaea,  // PanFS
        0x18031977,  // WekaFS
        0x5346414f,  // AFS
    };
    struct statfs status{};
    return ::statfs(file.c_str(), &status) == 0 &&
           std::ranges::count(types, static_cast<std::uint32_t>(status.f_type)) > 0;
}

bool lacks_shared_memory(const std::filesystem::path& file)
{
    std::string name = file.string() + "-XXXXXX-shm";
    const Descriptor trial(::mkostemps(name.data(), 4, O_CLOEXEC));
    if (!trial.is_open())
        return false;
    void* const memory = ::mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, trial.get(), 0);
    ::unlink(name.c_str());
    if (memory != MAP_FAILED)
        ::munmap(memory, 1);
    return memory == MAP_FAILED;
}

bool may_write_in(const std::filesystem::path& folder)
{
    return ::access(folder.c_str(), W_OK) == 0;
}

}  // namespace hone::detail
