#pragma once

#include <nlohmann/json.hpp>

#include "support/check.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {

/// The one JSON document that `hone ARGUMENTS --json` prints, after checking how it exits.
inline nlohmann::json hone_json(const ScratchFolder& folder, std::vector<std::string> arguments,
                                int exit_code = 0)
{
    arguments.emplace_back("--json");
    const CommandResult result = run_hone(folder, std::move(arguments));
    INFO(result.err);
    REQUIRE(result.exit.signal == 0);
    REQUIRE(result.exit.code == exit_code);
    return nlohmann::json::parse(result.out);
}

}  // namespace hone::detail
