#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/tuning_json.hpp"
#include "cli/campaign_flags.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "hone/tune.hpp"

namespace hone::cli {
namespace {

int check_campaign(const CampaignFlags& flags)
{
    const Campaign campaign = flags.load();
    detail::Json documents = detail::Json::array();
    std::string text;
    for (const Checked& checked : check(campaign, flags.device)) {
        detail::Json& json = documents.emplace_back();
        json["campaign"] = campaign.name();
        json["variables"] = detail::json_of(checked.variables);
        json["space"] = detail::json_of(checked.space);
        json["space"]["build_ms"] = checked.build_ms;
        json["tunable"] = checked.has_kernels;
        text += fmt::format(
            "{}{}: {} valid configurations of {:.15g}{}{}\n", campaign.name(),
            checked.variables.empty() ? "" : " (" + to_string(checked.variables) + ")",
            spell_count(checked.space), checked.space.total,
            checked.space.is_estimate ? "; the space is too large to list, so this is an estimate" : "",
            checked.has_kernels ? "" : "; it has no OpenCL kernel to tune");
    }
    if (flags.json)
        print_json(detail::dump(campaign.is_sweep() ? documents : documents[0]));
    else
        print(text);
    return exit_done;
}

}  // namespace

void add_check(Subcommand& hone)
{
    const auto flags = std::make_shared<CampaignFlags>();
    Subcommand command = hone.add("check", "Validate a campaign and count its space, running nothing");
    flags->add_to(command);
    command.on_run([flags] { return check_campaign(*flags); });
}

}  // namespace hone::cli
