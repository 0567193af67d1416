#include "base/os/foreground.hpp"

#include <csignal>
#include <cstring>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/vector_of.hpp"

namespace hone::detail {
namespace {

std::vector<char*> null_terminated(const std::vector<std::string>& words)
{
    auto pointers = vector_of(words, [](const std::string& word) { return const_cast<char*>(word.c_str()); });
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> changed_environment(const Named<std::string>& changes)
{
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry)
        if (const std::string_view text = *entry; !changes.contains(text.substr(0, text.find('='))))
            entries.emplace_back(text);
    for (const auto& [name, value] : changes)
        if (!value.empty())
            entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

}  // namespace

Exit run_in_foreground(const Command& command, bool sends_output_to_error)
{
    sigset_t awaited, usual;
    sigemptyset(&awaited);
    for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD})
        sigaddset(&awaited, number);
    std::signal(SIGCHLD, SIG_DFL);
    ::sigprocmask(SIG_BLOCK, &awaited, &usual);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (sends_output_to_error)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &usual);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const int error = posix_spawnp(&child, command.arguments.at(0).c_str(), &actions, &attributes,
                                   null_terminated(command.arguments).data(),
                                   null_terminated(changed_environment(command.environment)).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);

    int status = 0;
    while (error == 0 && ::waitpid(child, &status, WNOHANG) == 0) {
        // What the terminal sends has reached the child already.
        siginfo_t signal{};
        if (::sigwaitinfo(&awaited, &signal) > 0 && signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL)
            ::kill(child, signal.si_signo);
    }
    for (const timespec at_once{}; ::sigtimedwait(&awaited, nullptr, &at_once) > 0;) {
    }
    ::sigprocmask(SIG_SETMASK, &usual, nullptr);
    if (error != 0)
        throw InputError(fmt::format("cannot start {}: {}", command.arguments[0], std::strerror(error)));
    return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
}

}  // namespace hone::detail
