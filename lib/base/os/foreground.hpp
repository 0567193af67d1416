#pragma once

#include "base/os/command.hpp"

namespace hone::detail {

/// Runs a program as a shell does: with this process's terminal, descriptors and environment, less the
/// variables that `command` sets to nothing. Until it ends, a signal that would end this process goes to it
/// instead. This process must have one thread. Throws InputError if the program cannot be started.
[[nodiscard]] Exit run_in_foreground(const Command& command, bool sends_output_to_error);

}  // namespace hone::detail
