#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/campaign_state.hpp"
#include "api/devices.hpp"
#include "api/tuning_json.hpp"
#include "cli/campaign_flags.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "hone/tune.hpp"
#include "search/strategies/strategy.hpp"

namespace hone::cli {
namespace {

struct CheckFlags : CampaignFlags {
    std::string strategy;
};

/// Throws InputError if `tune` would refuse this strategy in place of the campaign's.
void check_other_strategy(const Campaign& campaign, const CheckFlags& flags, const Variables& variables)
{
    const detail::CampaignFile& file = detail::CampaignState::of(campaign).file;
    const Device device =
        file.needs_device() ? detail::choose_device(file.backend(), flags.device) : Device{};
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
    const std::optional<std::string>& cannot_run = detail::CampaignState::of(campaign).file.spec().cannot_run;
    std::set<std::string> noted;
    Variables fitting;
    bool is_all_fitted = true;
    for (const Checked& checked : check(campaign, flags.device)) {
        for (const std::string& notice : checked.notices)
            if (noted.insert(notice).second && !flags.quiet)
                print_note(notice);
        detail::Json& json = documents.emplace_back();
        json["campaign"] = campaign.name();
        json["variables"] = detail::json_of(checked.variables);
        json["space"] = detail::json_of(checked.space);
        json["space"]["build_ms"] = checked.build_ms;
        json["tunable"] = checked.has_kernels;
        if (cannot_run)
            json["cannot_run"] = *cannot_run;
        json["notices"] = checked.notices;
        text +=
            campaign.name() + (checked.variables.empty() ? "" : " (" + to_string(checked.variables) + ")");
        if (checked.space.valid == 0) {
            text += ": no configuration fits\n";
            is_all_fitted = false;
            continue;
        }
        fitting = checked.variables;
        text += fmt::format(
            ": {} valid configurations of {:.15g}{}{}\n", spell_count(checked.space), checked.space.total,
            checked.space.is_estimate ? "; the space is too large to list, so this is an estimate" : "",
            cannot_run            ? "; it cannot be tuned:\n" + *cannot_run
            : checked.has_kernels ? ""
                                  : "; it has no kernel to tune");
    }
    if (!flags.strategy.empty())
        check_other_strategy(campaign, flags, fitting);
    if (flags.json)
        print_json(detail::dump(campaign.is_sweep() ? documents : documents[0]));
    else
        print(text);
    return is_all_fitted ? exit_done : exit_failed;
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
