#include "cli/shipping.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "campaign/bundle/bundle.hpp"
#include "cli/terminal.hpp"
#include "plan/likeness.hpp"
#include "results/store/encoding.hpp"
#include "routines/registry.hpp"
#include "runtime/stored_winners.hpp"

namespace hone::cli {
namespace {

using namespace detail;

std::string attainment_text(const Attainment& share)
{
    std::string text = fmt::format("{:.3f} of each size's own winner, a loss of {:.1f}%",
                                   share.geometric_mean, 100 * (1 - share.geometric_mean));
    if (share.least < 1)
        text += fmt::format("; least {:.3f}, at {}", share.least, printable(to_string(share.least_at)));
    if (share.estimated > 0)
        text += fmt::format("; {} estimated, where the choice was not timed", share.estimated);
    return text;
}

Json attainment_json(const Attainment& share)
{
    return {{"geometric_mean", share.geometric_mean},
            {"least", share.least},
            {"least_at", json_of(share.least_at)},
            {"estimated", share.estimated}};
}

}  // namespace

std::vector<WinnerEntry> Shipment::keep_few(std::vector<TunedSize> sizes,
                                            std::span<const std::string> ignored)
{
    std::map<std::string, std::vector<TunedSize>> groups;
    for (TunedSize& size : sizes)
        groups[key_of(Value::List{size.entry.problem.name, model_of(size.entry.problem.device)})].push_back(
            std::move(size));
    std::vector<WinnerEntry> entries;
    for (const auto& [key, group] : groups) {
        FewConfigs few = keep_few_configs(group, max_configs_.value(), ignored);
        entries.insert(entries.end(), few.entries.begin(), few.entries.end());
        if (few.rule)
            kept_.push_back(std::move(few));
    }
    return entries;
}

std::string Shipment::winners_text()
{
    std::vector<WinnerEntry> entries =
        max_configs_ ? keep_few(selection_.tuned_sizes(), {}) : selection_.entries();
    for (WinnerEntry& entry : entries)
        record_plan(entry, routine_kinds().find(entry.problem.name));
    return format_winners(std::move(entries));
}

std::string Shipment::bundle_text()
{
    if (selection_.campaign() == nullptr)
        throw InputError("a bundle holds a campaign's sources, so name its file, as in: hone export "
                         "scale.yaml -o scale.hone");
    std::vector<WinnerEntry> entries = selection_.entries();
    if (winners_of(entries).empty())
        throw InputError(fmt::format("no configuration of {} was right, so there is nothing to ship",
                                     selection_.campaign()->name()));
    BundleContent bundle = pack_bundle(*selection_.campaign(), std::move(entries));
    required_ = bundle.required;
    if (max_configs_) {
        // The bundle's entries have the variables that a call gives.
        std::vector<TunedSize> sizes = selection_.tuned_sizes();
        for (std::size_t i = 0; i < sizes.size(); ++i)
            sizes[i].entry = bundle.winners[i];
        bundle.winners = keep_few(std::move(sizes), bundle.hints);
    }
    return format_bundle(bundle);
}

std::string Shipment::summary() const
{
    std::string text;
    for (const FewConfigs& few : kept_) {
        const ProblemInfo& problem = few.entries.at(0).problem;
        const std::size_t count = few.rule->configs.size();
        text +=
            fmt::format("{} on {}: {} configuration{} for {} size{}\n  on the tuned sizes:    {}\n",
                        printable(problem.name), printable(problem.device.name), count, count == 1 ? "" : "s",
                        few.size_count, few.size_count == 1 ? "" : "s", attainment_text(few.tuned));
        if (few.left_out)
            text += fmt::format("  on sizes left out:     {}\n", attainment_text(*few.left_out));
    }
    if (!required_.empty())
        text += fmt::format("Each call gives {}.\n", join(required_, ", "));
    return text;
}

void Shipment::describe_in(Json& document) const
{
    if (!required_.empty())
        document["required_variables"] = required_;
    for (const FewConfigs& few : kept_) {
        Json configs = Json::array();
        for (const Configuration& config : few.rule->configs)
            configs.push_back(json_of(config));
        const ProblemInfo& problem = few.entries.at(0).problem;
        document["kept"].push_back({{"campaign", problem.name},
                                    {"device", problem.device.name},
                                    {"sizes", few.size_count},
                                    {"configs", std::move(configs)},
                                    {"rule", few.rule->expression},
                                    {"tuned", attainment_json(few.tuned)},
                                    {"left_out", few.left_out ? attainment_json(*few.left_out) : Json()}});
    }
}

}  // namespace hone::cli
