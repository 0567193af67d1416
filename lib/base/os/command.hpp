#pragma once

#include <string>
#include <vector>

#include "hone/named.hpp"

namespace hone::detail {

/// A program to start. No shell is involved.
struct Command {
    std::vector<std::string> arguments;  ///< the first is the program, looked up in PATH if it has no slash
    Named<std::string> environment;      ///< added to this process's own
    bool shares_group = false;           ///< it is paused and killed with this process, and not on its own
};

/// How a process ended.
struct Exit {
    int code = 0;
    int signal = 0;  ///< not 0 if a signal ended it

    [[nodiscard]] bool is_success() const { return code == 0 && signal == 0; }
    /// "exit code 3", "signal 11 (Segmentation fault)".
    [[nodiscard]] std::string to_string() const;
};

struct CommandResult {
    Exit exit;
    bool timed_out = false;
    std::string out;
    std::string err;
};

/// Runs a program to its end, or kills it and its children at the limit or on a caught interrupt.
/// Throws MachineError if it cannot be started.
[[nodiscard]] CommandResult run_command(const Command& command, double limit_seconds);

}  // namespace hone::detail
