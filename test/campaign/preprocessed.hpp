#pragma once

#include <string>

#include "base/os/command.hpp"
#include "plan/plan.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {

/// What the system's C preprocessor makes of a program, in a folder where it can find no include.
inline std::string preprocessed(const Program& program)
{
    const ScratchFolder elsewhere;
    Command command{{"cc", "-E", "-P", elsewhere.write("all.c", *program.source).string()}};
    for (const auto& [name, value] : program.defines)
        command.arguments.push_back(std::string("-D").append(name).append("=").append(value));
    const CommandResult result = run_command(command, 60);
    std::string text = result.exit.is_success() ? result.out : result.err;
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
    return text;
}

}  // namespace hone::detail
