#include "base/os/process.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/os/launcher.hpp"
#include "base/stopwatch.hpp"
#include "hone/error.hpp"

namespace hone::detail {
namespace {

/// Khronos's OpenCL loader cuts its lists in place at each colon, and a child would then see the first driver
/// alone. These are their entries of the environment, by address, before any other initializer has run.
[[gnu::init_priority(101)]] const std::map<const char*, std::string> lists_at_start = [] {
    std::map<const char*, std::string> lists;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
        if (const std::string_view text = *entry;
            text.starts_with("OCL_ICD_FILENAMES=") || text.starts_with("OPENCL_LAYERS="))
            lists.emplace(*entry, text);
    return lists;
}();

std::vector<std::string> environment_with(const Named<std::string>& added)
{
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const auto list = lists_at_start.find(*entry);
        const std::string_view text = list == lists_at_start.end() ? *entry : list->second.c_str();
        const std::string_view name = text.substr(0, text.find('='));
        if (!added.contains(name) && !is_launcher_variable(name))
            entries.emplace_back(text);
    }
    for (const auto& [name, value] : added)
        entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words)
{
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words)
        pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

Process::Process(const Command& command, const std::vector<int>& descriptors)
    : shares_group_(command.shares_group)
{
    // Copies above the targets, so that placing one descriptor cannot overwrite another.
    std::vector<Descriptor> copies;
    const int first_free = static_cast<int>(descriptors.size()) + 1;
    for (const int descriptor : descriptors)
        if (!copies.emplace_back(::fcntl(descriptor, F_DUPFD_CLOEXEC, first_free)).is_open())
            throw MachineError(
                fmt::format("cannot start {}: {}", command.arguments.at(0), std::strerror(errno)));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (std::size_t i = 0; i < copies.size(); ++i)
        posix_spawn_file_actions_adddup2(&actions, copies[i].get(), static_cast<int>(i + 1));
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, first_free);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, (shares_group_ ? 0 : POSIX_SPAWN_SETPGROUP) |
                                              POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    auto arguments = command.arguments;
    auto environment = environment_with(command.environment);
    const int error = posix_spawnp(&id_, arguments.at(0).c_str(), &actions, &attributes,
                                   pointers_to(arguments).data(), pointers_to(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (error != 0)
        throw MachineError(fmt::format("cannot start {}: {}", arguments[0], std::strerror(error)));
}

Process::~Process()
{
    finish(0);
}

std::optional<Exit> Process::finish(int grace_ms)
{
    if (is_reaped_)
        return exit_;
    // Looking without reaping keeps the group's id ours until the kill below.
    for (const Stopwatch waited; !exit_; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
        siginfo_t info{};
        const bool is_known = ::waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
        if (!is_known && errno == ECHILD)
            exit_ = Exit{};  // the application ignores SIGCHLD, so the status is lost
        else if (info.si_pid != 0)
            exit_ =
                info.si_code == CLD_EXITED ? Exit{.code = info.si_status} : Exit{.signal = info.si_status};
        if (exit_ || waited.elapsed_ms() >= grace_ms)
            break;
    }
    ::kill(shares_group_ ? id_ : -id_, SIGKILL);
    // A process stuck in a driver may never end, and must not take the campaign with it.
    constexpr double reap_limit_ms = 30'000;
    for (const Stopwatch waited;
         ::waitpid(id_, nullptr, WNOHANG) == 0 && waited.elapsed_ms() < reap_limit_ms;)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    is_reaped_ = true;
    return exit_;
}

void set_paused(int id, bool is_paused)
{
    ::kill(-id, is_paused ? SIGSTOP : SIGCONT);
}

std::uint64_t resident_bytes(int id)
{
    std::uint64_t pages = 0, resident = 0;
    std::ifstream(fmt::format("/proc/{}/statm", id)) >> pages >> resident;
    return resident * ::sysconf(_SC_PAGESIZE);
}

std::pair<Descriptor, Descriptor> make_pipe()
{
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        throw MachineError(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
    ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool drain_pipe(const Descriptor& pipe, std::string& text)
{
    std::array<char, 65536> block;  // a whole pipe
    const ssize_t got = ::read(pipe.get(), block.data(), block.size());
    if (got > 0)
        text.append(block.data(), got);
    return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

void die_with_parent(int parent)
{
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent)
        ::_exit(1);
    // Crashes are routine here, and a core file of each would fill the disk.
    const rlimit none{};
    ::setrlimit(RLIMIT_CORE, &none);
}

bool enforce_file_size_limit()
{
    std::signal(SIGXFSZ, SIG_DFL);
    rlimit limit{};
    return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

int own_process_id()
{
    return ::getpid();
}

}  // namespace hone::detail
