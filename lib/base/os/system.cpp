#include "base/os/system.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <limits>

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

std::atomic<bool> interrupted = false;

void on_interrupt(int signal)
{
    // Only an impatient user insists: `timeout` and batch systems send their signal twice as a matter of
    // course.
    static std::atomic<std::int64_t> first_ms = 0;
    timespec now{};
    ::clock_gettime(CLOCK_MONOTONIC, &now);
    const std::int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
    if (!interrupted.exchange(true))
        first_ms = now_ms;
    else if (signal == SIGINT && first_ms > 0 && now_ms - first_ms > 500)
        ::_exit(128 + SIGINT);
}

/// The number in a file, or after the word `label` in it.
std::optional<std::uint64_t> number_in(const char* path, std::string_view label = {})
{
    std::ifstream file(path);
    for (std::string word; !label.empty() && file >> word && word != label;) {
    }
    std::uint64_t number = 0;
    return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

std::size_t usable_cores()
{
    cpu_set_t allowed;
    std::size_t cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : ::sysconf(_SC_NPROCESSORS_ONLN);
    std::uint64_t quota = 0, period = 0;
    if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0)
        cores = std::min<std::size_t>(cores, (quota + period - 1) / period);
    return std::max<std::size_t>(cores, 1);
}

std::uint64_t available_memory_bytes()
{
    const auto kilobytes = number_in("/proc/meminfo", "MemAvailable:");
    std::uint64_t bytes = kilobytes ? *kilobytes * 1024 : std::numeric_limits<std::uint64_t>::max();
    if (const auto limit = number_in("/sys/fs/cgroup/memory.max"))
        bytes = std::min(
            bytes, *limit - std::min(*limit, number_in("/sys/fs/cgroup/memory.stat", "anon").value_or(0)));
    return bytes;
}

std::string processor_property(std::string_view key)
{
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (const std::size_t colon = line.find(':');
            colon != std::string::npos && trim(line.substr(0, colon)) == key)
            return std::string(trim(line.substr(colon + 1)));
    return "";
}

std::uint64_t installed_memory_bytes()
{
    return static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
}

std::string host_name()
{
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::optional<std::string> environment_variable(const char* name)
{
    const char* value = std::getenv(name);
    return value != nullptr && *value != 0 ? std::optional<std::string>(value) : std::nullopt;
}

std::filesystem::path user_cache_folder()
{
    if (const auto cache = environment_variable("XDG_CACHE_HOME"))
        return *cache;
    if (const auto home = environment_variable("HOME"))
        return std::filesystem::path(*home) / ".cache";
    return environment_variable("TMPDIR").value_or("/tmp");
}

std::filesystem::path own_folder()
{
    Dl_info info{};
    link_map* map = nullptr;
    ::dladdr1(&interrupted, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
    const bool is_library = map != nullptr && map->l_name[0] != 0;
    std::error_code ignored;
    return std::filesystem::canonical(is_library ? map->l_name : "/proc/self/exe", ignored).parent_path();
}

std::optional<std::filesystem::path> find_program(const std::string& name)
{
    for (const std::string& folder : split(environment_variable("PATH").value_or(""), ':'))
        if (auto path = std::filesystem::path(folder) / name; ::access(path.c_str(), X_OK) == 0)
            return path;
    return std::nullopt;
}

std::optional<int> terminal_width()
{
    if (::isatty(STDERR_FILENO) == 0 || environment_variable("TERM") == "dumb")
        return std::nullopt;
    winsize size{};
    return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void catch_interrupts()
{
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        // nohup ignores SIGHUP, and means it.
        if (std::signal(signal, on_interrupt) == SIG_IGN && signal == SIGHUP)
            std::signal(signal, SIG_IGN);
    }
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
}

bool was_interrupted()
{
    return interrupted;
}

SharedLibrary::SharedLibrary(const char* name)
    : handle_(::dlopen(name, RTLD_NOW | RTLD_LOCAL)), error_(is_loaded() ? "" : ::dlerror())
{
}

std::filesystem::path SharedLibrary::path() const
{
    link_map* map = nullptr;
    return is_loaded() && ::dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name
                                                                                            : "";
}

void* SharedLibrary::address_of(const char* name) const
{
    return is_loaded() ? ::dlsym(handle_, name) : nullptr;
}

}  // namespace hone::detail
