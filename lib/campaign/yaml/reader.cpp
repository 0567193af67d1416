#include <fmt/format.h>

#include "campaign/campaign.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "campaign/yaml/parts.hpp"
#include "campaign/yaml/spelling.hpp"

namespace hone::detail {
namespace {

spec::Parameter parameter_from(const Text& name, const Yaml& node)
{
    if (node.is_map())
        node.allow_keys("a parameter", {"values", "default"});
    const Yaml& values = node.is_map() ? node.require("a parameter", "values") : node;
    return {name, values.term(fmt::format("the parameter '{}'", name.text)),
            word_under(node, "default", fmt::format("the value of '{}'", name.text))};
}

spec::Objective objective_from(const Yaml& node)
{
    if (!node.is_map() || node.entries.empty())
        node.fail("an objective is {minimize: NAME} or {maximize: NAME}");
    node.allow_keys("an objective", {"minimize", "maximize"});
    if (node.entries.size() > 1)
        node.fail("several objectives make a list: [{minimize: time}, {maximize: ...}]");
    const auto& [direction, name] = node.entries[0];
    return {name.word("an objective"), direction.text == "maximize", node.location()};
}

spec::Search search_from(const Yaml& node)
{
    node.allow_keys("search", {"strategy", "options", "seed", "max_evals", "fraction", "time_limit_seconds",
                               "target", "patience"});
    return {.location = node.location(),
            .strategy = word_under(node, "strategy", "strategy"),
            .options = entries_under(node, "options", "an option"),
            .seed = setting_under(node, "seed"),
            .max_evals = setting_under(node, "max_evals"),
            .fraction = setting_under(node, "fraction"),
            .time_limit_seconds = setting_under(node, "time_limit_seconds"),
            .target = setting_under(node, "target"),
            .patience = setting_under(node, "patience")};
}

spec::Measure measure_from(const Yaml& root)
{
    spec::Measure measure;
    if (const Yaml* node = root.find("timeouts")) {
        node->allow_keys("timeouts", {"compile_seconds", "run_seconds"});
        measure.compile_seconds = setting_under(*node, "compile_seconds");
        measure.run_seconds = setting_under(*node, "run_seconds");
    }
    if (const Yaml* node = root.find("measure")) {
        node->allow_keys("measure", {"iterations", "warmup", "cold_cache", "cooldown_seconds", "observers"});
        measure.iterations = setting_under(*node, "iterations");
        measure.warmup = setting_under(*node, "warmup");
        measure.cooldown_seconds = setting_under(*node, "cooldown_seconds");
        measure.cold_cache = flag_under(*node, "cold_cache").value_or(spec::Placed<bool>{}).value;
        if (const auto observers = words_under(*node, "observers", "observer"))
            measure.observers = observers->list();
    }
    return measure;
}

void check_top_level(const Yaml& root)
{
    if (root.entries.empty() && !root.is_scalar() && !root.is_list())
        fail_at({.file = root.document->file}, "the campaign is empty");
    // A newer format will have other keys, so its version is the better thing to report.
    if (const auto version = word_under(root, "version", "version");
        version && parse_value(version->text) != 1)
        version->fail(fmt::format("this release reads campaigns of version 1, not '{}'", version->text));
    root.allow_keys("a campaign", {"version", "name", "variables", "sweep", "parameters", "derived",
                                   "constraints", "arguments", "kernels", "routine", "verify", "metrics",
                                   "objective", "search", "measure", "timeouts", "captured_from"});
    for (const char* key : {"arguments", "kernels", "verify"})
        if (const YamlEntry* entry = root.one_of({key}); entry != nullptr && root.find("routine") != nullptr)
            entry->key.fail(
                fmt::format("a campaign with a 'routine' has no '{}': the routine brings its own", key));
}

}  // namespace

CampaignSpec read_yaml(std::string_view bytes, const std::filesystem::path& path)
{
    const Yaml root = parse_yaml(bytes, path.string());
    check_top_level(root);
    CampaignSpec campaign{.file = path.string(),
                          .folder = path.parent_path(),
                          .name = word_under(root, "name", "name"),
                          .variables = entries_under(root, "variables", "a variable", ""),
                          .derived = entries_under(root, "derived", "a derived value"),
                          .routine = word_under(root, "routine", "the routine"),
                          .measure = measure_from(root),
                          .captured_from = word_under(root, "captured_from", "a command")};
    if (const Yaml* sweep = root.find("sweep")) {
        campaign.sweep.location = sweep->location();
        if (sweep->is_list())
            campaign.cases = cases_from(*sweep, "a sweep");
        else
            campaign.sweep.value = entries_under(root, "sweep", "the sweep of '{}'");
    }
    for (const auto& [name, node] : root.entries_of("parameters"))
        campaign.parameters.push_back(parameter_from(name, node));
    if (const auto constraints = words_under(root, "constraints", "a constraint"))
        campaign.constraints = constraints->list();
    for (const auto& [name, node] : root.entries_of("arguments"))
        campaign.arguments.push_back(argument_from(name, respelt_argument(node, campaign.notices)));
    if (const Yaml* kernels = root.find("kernels"))
        campaign.kernels = steps_from(*kernels);
    if (const YamlEntry* verify = root.one_of({"verify"}))
        campaign.verify = verify_from(*verify, campaign.arguments);
    for (const auto& [name, node] : root.entries_of("metrics"))
        campaign.metrics.push_back({name, node.word("a metric")});
    if (const Yaml* section = root.find("objective"))
        for (const Yaml& node : section->items.empty() ? std::vector{*section} : section->items)
            campaign.objectives.push_back(objective_from(node));
    if (const Yaml* search = root.find("search"))
        campaign.search = search_from(*search);
    return campaign;
}

}  // namespace hone::detail
