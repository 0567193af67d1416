#pragma once

#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "hone/objective.hpp"

namespace hone::cli {

/// `--minimize` and `--maximize`, which take the place of the objectives that results came with.
struct ObjectiveFlags {
    std::vector<std::string> minimize;
    std::vector<std::string> maximize;

    void add_to(Subcommand& command);

    /// Empty if neither was given. Throws InputError on a name that comes twice.
    [[nodiscard]] std::vector<Objective> chosen() const;
};

}  // namespace hone::cli
