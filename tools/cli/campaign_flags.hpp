#pragma once

#include <string>
#include <vector>

#include "base/array.hpp"
#include "cli/command_line.hpp"
#include "hone/campaign.hpp"

namespace hone::cli {

/// The flags of every command that takes a campaign.
struct CampaignFlags {
    std::string path;
    std::vector<std::string> settings;
    std::vector<std::string> inputs;
    std::string device;
    bool json = false;
    bool quiet = false;

    void add_to(Subcommand& command);
    [[nodiscard]] Campaign load() const;
};

/// Splits each "NAME=TEXT". `flag` is for the error.
[[nodiscard]] Named<std::string> split_assignments(const std::vector<std::string>& assignments,
                                                   const std::string& flag);

/// The same, with each text read as a value.
[[nodiscard]] Named<Value> parse_assignments(const std::vector<std::string>& assignments,
                                             const std::string& flag);

/// Reads each "ARG=FILE". The fields of a structured array become "ARG.FIELD".
[[nodiscard]] Named<detail::Array> load_inputs(const std::vector<std::string>& assignments);

/// Adds `--save-workspace [FOLDER]`.
void add_workspace_flag(Subcommand& command, std::string& folder);

}  // namespace hone::cli
