#pragma once

#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "hone/campaign.hpp"

namespace hone::cli {

/// The flags of every command that takes a campaign.
struct CampaignFlags {
    std::string path;
    std::vector<std::string> settings;
    std::string device;
    bool json = false;
    bool quiet = false;

    void add_to(Subcommand& command);
    [[nodiscard]] Campaign load(Arrays inputs = {}) const;
};

/// Splits each "NAME=TEXT". `flag` is for the error.
[[nodiscard]] Named<std::string> split_assignments(const std::vector<std::string>& assignments,
                                                   const std::string& flag);

/// The same, with each text read as a value.
[[nodiscard]] Named<Value> parse_assignments(const std::vector<std::string>& assignments,
                                             const std::string& flag);

/// Adds `--save-workspace [FOLDER]`.
void add_workspace_flag(Subcommand& command, std::string& folder);

}  // namespace hone::cli
