#pragma once

#include <string>
#include <vector>

#include "base/os/command.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {

/// The built `hone` with these arguments, on the CPU device and with its database in `folder`.
[[nodiscard]] inline Command hone_command(const ScratchFolder& folder, std::vector<std::string> arguments)
{
    arguments.insert(arguments.begin(), build_path("tools/hone").string());
    return {std::move(arguments), {{"HONE_DB", (folder / "hone.db").string()}, {"HONE_DEVICE", "cpu"}}};
}

[[nodiscard]] inline CommandResult run_hone(const ScratchFolder& folder, std::vector<std::string> arguments)
{
    return run_command(hone_command(folder, std::move(arguments)), 300);
}

}  // namespace hone::detail
