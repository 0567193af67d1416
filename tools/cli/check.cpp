#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/campaign_state.hpp"
#include "api/tuning_json.hpp"
#include "cli/campaign_flags.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "hone/tune.hpp"
#include "search/strategy.hpp"

namespace hone::cli {
namespace {

struct CheckFlags : CampaignFlags {
    std::string strategy;
};

/// Throws InputError if `tune` would refuse this strategy in place of the campaign's.
void check_other_strategy(const Campaign& campaign, const CheckFlags& flags)
{
    const detail::CampaignFile& file = detail::CampaignState::of(campaign).file;
    const Device device =
        file.needs_device() ? select_devices(list_devices(), flags.device).front() : Device{};
    const Variables variables = file.combinations().front();
    const detail::SearchSettings search{.strategy = flags.strategy};
    const std::size_t objectives =
        file.has_kernels() ? file.bind(variables, device, search.seed)->info().objectives.size() : 1;
    std::ignore = detail::make_strategy({file.space(variables, device), search, objectives});
}

int check_campaign(const CheckFlags& flags)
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
    if (!flags.strategy.empty())
        check_other_strategy(campaign, flags);
    if (flags.json)
        print_json(detail::dump(campaign.is_sweep() ? documents : documents[0]));
    else
        print(text);
    return exit_done;
}

}  // namespace

void add_check(Subcommand& hone)
{
    const auto flags = std::make_shared<CheckFlags>();
    Subcommand command = hone.add("check", "Validate a campaign and count its space, running nothing");
    flags->add_to(command);
    command.option("--strategy", "NAME", flags->strategy, "Also check that this strategy can search it");
    command.on_run([flags] { return check_campaign(*flags); });
}

}  // namespace hone::cli
