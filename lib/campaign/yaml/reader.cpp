#include <fmt/format.h>

#include "campaign/campaign.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "campaign/yaml/spelling.hpp"

namespace hone::detail {
namespace {

// Each of these gives nothing if the map lacks the key. `what` names the value in messages.

std::optional<Text> word_under(const Yaml& map, std::string_view key, std::string_view what)
{
    const Yaml* node = map.find(key);
    return node != nullptr ? std::optional(node->word(what)) : std::nullopt;
}

std::optional<Term> words_under(const Yaml& map, std::string_view key, std::string_view what)
{
    const Yaml* node = map.find(key);
    if (node == nullptr)
        return std::nullopt;
    for (const Yaml& item : node->items)
        (void)item.word(what);
    return node->terms(key);
}

std::optional<Term> terms_under(const Yaml& map, std::string_view key, std::string_view what)
{
    const Yaml* node = map.find(key);
    return node != nullptr ? std::optional(node->terms(what)) : std::nullopt;
}

std::optional<Term> setting_under(const Yaml& map, std::string_view key)
{
    const Yaml* node = map.find(key);
    return node != nullptr ? std::optional(node->term(key)) : std::nullopt;
}

std::optional<spec::Placed<bool>> flag_under(const Yaml& map, std::string_view key)
{
    const Yaml* node = map.find(key);
    return node != nullptr ? std::optional(spec::Placed<bool>{node->flag(key), node->location()})
                           : std::nullopt;
}

/// In `what`, {} stands for an entry's name. `blank` is the text of an entry with no value, if that is
/// allowed.
spec::Entries entries_under(const Yaml& map, std::string_view key, std::string_view what,
                            const char* blank = nullptr)
{
    spec::Entries entries;
    for (const auto& [name, node] : map.entries_of(key)) {
        const bool is_blank = blank != nullptr && node.kind == Yaml::Kind::nothing;
        entries.push_back({name, is_blank ? Term(Text{blank, true, node.document, node.position})
                                          : node.term(fmt::format(fmt::runtime(what), name.text))});
    }
    return entries;
}

spec::Entries single_entries_under(const Yaml& map, std::string_view key, std::string_view what)
{
    for (const auto& [name, node] : map.entries_of(key))
        (void)node.word(fmt::format(fmt::runtime(what), name.text));
    return entries_under(map, key, what);
}

spec::Parameter parameter_from(const Text& name, const Yaml& node)
{
    if (node.is_map())
        node.allow_keys("a parameter", {"values", "default"});
    const Yaml& values = node.is_map() ? node.require("a parameter", "values") : node;
    return {name, values.term(fmt::format("the parameter '{}'", name.text)),
            word_under(node, "default", fmt::format("the value of '{}'", name.text))};
}

spec::Fill fill_from(const Yaml& node)
{
    if (node.is_scalar())
        return {.operands = node.word("a fill"), .location = node.location()};
    if (node.map("fill").size() != 1)
        node.fail("a fill has one key, as in {uniform: [-1, 1]}");
    const auto& [key, value] = node.entries[0];
    spec::Fill fill{.kind = key.word("fill"), .location = node.location()};
    if (key.text == "file" || key.text == "expression")
        fill.operands = value.word(key.text == "file" ? "file" : "a fill");
    else if (key.text == "constant")
        fill.operands = value.terms("a fill");
    else if (key.text == "uniform" || key.text == "normal" || key.text == "integers" || key.text == "linear")
        fill.operands = respelt_pair(node.entries[0]).terms("a fill");
    else if (key.text == "identity" && (value.is_list() || value.is_scalar()) && !value.flag("identity"))
        value.fail("leave identity out, or make it true");
    return fill;
}

spec::Argument value_from(const Text& name, const Yaml& node, bool is_field)
{
    const std::string_view what = is_field ? "a field" : "an argument passed by value";
    (void)node.map(what);
    spec::Argument value{
        .name = name, .location = node.location(), .type = node.require(what, "type").word("a type")};
    if (value.type.text == "struct") {
        node.allow_keys("a struct", {"type", "fields", "packed"});
        for (const auto& [key, field] : node.require("a struct", "fields").map("fields"))
            value.fields.push_back(value_from(key, field, true));
        value.is_packed = flag_under(node, "packed").value_or(spec::Placed<bool>{}).value;
        return value;
    }
    node.allow_keys(what, is_field ? std::vector<std::string>{"type", "value", "shape"}
                                   : std::vector<std::string>{"type", "value"});
    value.value = node.require(what, "value").terms("a value");
    value.shape = terms_under(node, "shape", "a field's shape");
    return value;
}

spec::Argument argument_from(const Text& name, const Yaml& node)
{
    const std::string what = fmt::format("the argument '{}'", name.text);
    node.allow_keys(what, {"type", "value", "shape", "role", "fill", "space", "normalized", "fields",
                           "packed", "filter", "addressing"});
    spec::Argument argument{
        .name = name, .location = node.location(), .type = node.require(what, "type").word("a type")};
    const std::string& type = argument.type.text;
    if (type == "sampler" || type == "sampler_t") {
        node.allow_keys("a sampler", {"type", "filter", "addressing", "normalized"});
        argument.kind = ArgumentKind::sampler;
    } else if (const YamlEntry* form = node.one_of({"value", "shape", "fields"}); form == nullptr) {
        node.fail(type == "struct" ? "a struct needs 'fields'" : what + " needs a 'shape' or a 'value'");
    } else if (form->key.text == "shape") {
        node.allow_keys("a buffer", {"type", "shape", "role", "fill", "space", "normalized"});
        const auto space = word_under(node, "space", "space");
        argument.kind = spec::memory_kinds.at(space ? space->choice("space", spec::space_words) : 0);
        if (argument.kind == ArgumentKind::local)
            node.allow_keys("local memory", {"type", "shape", "space"});
        argument.shape = form->value.terms("a shape");
    } else {
        return value_from(name, node, false);
    }
    if (const auto role = word_under(node, "role", "role"))
        argument.role = {static_cast<Role>(role->choice("role", spec::role_words)), role->location()};
    if (const auto filter = word_under(node, "filter", "filter"))
        argument.linear_filter = filter->choice("filter", {"nearest", "linear"}) == 1;
    if (const auto mode = word_under(node, "addressing", "addressing"))
        argument.addressing = {static_cast<Addressing>(mode->choice("addressing", spec::addressing_words)),
                               mode->location()};
    argument.normalized = flag_under(node, "normalized");
    if (const Yaml* fill = node.find("fill"))
        argument.fill = fill_from(*fill);
    return argument;
}

spec::Function function_from(const Yaml& node, std::string_view its_name)
{
    if (const Yaml* options = node.find("options"); options != nullptr && options->is_map())
        options->fail("options that start with '{' need quotes");
    if (const YamlEntry* text = node.one_of({"source", "code"});
        text != nullptr && !text->value.is_scalar() && !text->value.is_map() && text->value.items.empty())
        text->key.fail(fmt::format("{} has no value", text->key.text));
    return {.location = node.location(),
            .name = word_under(node, "name", its_name),
            .source = words_under(node, "source", "source"),
            .code = words_under(node, "code", "code"),
            .args = words_under(node, "args", "an argument's name"),
            .options = words_under(node, "options", "an option")};
}

spec::Kernel kernel_from(const Yaml& node)
{
    node.allow_keys("a kernel", {"source", "code", "name", "args", "global", "groups", "local", "options",
                                 "defines", "when", "virtual", "limits"});
    spec::Kernel kernel{function_from(node, "a kernel's name")};
    kernel.defines = entries_under(node, "defines", "a define (text needs quotes of its own)", "1");
    if (const YamlEntry* size = node.one_of({"global", "groups"});
        size != nullptr && size->key.text == "groups")
        kernel.groups = {size->value.terms("groups"), size->key.location()};
    kernel.global = terms_under(node, "global", "global");
    if (const Yaml* local = node.find("local"); local != nullptr && local->kind != Yaml::Kind::nothing)
        kernel.local = local->terms("local");
    kernel.when = word_under(node, "when", "when");
    kernel.is_virtual = flag_under(node, "virtual").value_or(kernel.is_virtual);
    if (const YamlEntry* limits = node.one_of({"limits"})) {
        limits->value.allow_keys("limits", {"max_groups", "max_work_item_sizes", "max_work_group_size"});
        kernel.limits = {{}, limits->key.location()};
        for (const auto& [key, value] : limits->value.entries)
            kernel.limits->value.push_back({key, value.terms(key.text)});
    }
    return kernel;
}

std::vector<spec::Kernel> kernels_from(const Yaml& list)
{
    if (list.is_map() || list.is_scalar())
        return {kernel_from(list)};
    if (list.items.empty())
        list.fail("kernels is empty");
    return vector_of(list.items, kernel_from);
}

spec::Host host_from(const Yaml& node)
{
    node.allow_keys("host", {"source", "code", "name", "args", "language", "options", "timeout_seconds"});
    spec::Host host{function_from(node, "a function's name"), {}, setting_under(node, "timeout_seconds")};
    if (const auto language = word_under(node, "language", "language"))
        host.is_cpp = language->choice("language", {"c", "c++"}) == 1;
    return host;
}

spec::Fill expected_from(const Yaml& node)
{
    const std::string_view what = "an expected value";
    if (!node.is_map())
        return {.operands = node.word(what), .location = node.location()};
    node.allow_keys(what, {"expression", "constant", "file", "rtol", "atol", "max_ulp", "norm_rtol"});
    const YamlEntry* form = node.one_of({"expression", "constant", "file"});
    if (form == nullptr)
        node.fail("an expected value needs 'expression', 'constant' or 'file'");
    const auto& [key, value] = *form;
    return {key.word(what),
            key.text == "constant" ? value.term(what) : Term(value.word(key.text == "file" ? "file" : what)),
            node.location()};
}

spec::Verify::Reference reference_from(const Yaml& section, const YamlEntry& entry)
{
    const auto& [key, node] = entry;
    if (key.text == "kernels")
        return kernels_from(node);
    if (key.text == "host")
        return host_from(respelt_host(node));
    if (key.text == "configuration")
        return node.text == "default" ? spec::Entries{}
                                      : single_entries_under(section, key.text, "the value of '{}'");
    std::vector<spec::Expected> expected;
    for (const auto& [name, values] : node.map("expected"))
        expected.push_back({name, expected_from(values)});
    return expected;
}

/// An output's tolerance can stand in three places: `rtol: {y: 1}`, `y: {rtol: 1}` and beside its expected
/// value.
std::vector<spec::Limit> limits_from(const Yaml& section, const std::vector<spec::Argument>& arguments)
{
    std::vector<std::string> keys{"expected", "kernels", "configuration", "host",      "types",
                                  "rtol",     "atol",    "max_ulp",       "norm_rtol", "pairs"};
    std::vector<YamlEntry> by_output;
    for (const spec::Argument& argument : arguments) {
        const std::string& name = argument.name.text;
        if (!argument.is_output() || std::ranges::count(keys, name) > 0)
            continue;
        keys.push_back(name);
        if (const YamlEntry* own = section.one_of({name})) {
            if (!own->value.is_map())
                own->value.fail(
                    fmt::format("an output's values go under 'expected': expected: {{{}: ...}}", name));
            own->value.allow_keys("an output's tolerances", spec::limit_keys);
            by_output.push_back(*own);
        }
    }
    section.allow_keys("verify", keys);
    std::ranges::copy(section.entries_of("expected"), std::back_inserter(by_output));

    std::vector<spec::Limit> limits;
    for (const std::string& key : spec::limit_keys) {
        if (const Yaml* node = section.find(key); node != nullptr && !node->is_map())
            limits.push_back({key, {}, node->term(key)});
        else
            for (const auto& [name, value] : entries_under(section, key, key))
                limits.push_back({key, name, value});
        for (const auto& [name, node] : by_output)
            if (const auto value = setting_under(node, key))
                limits.push_back({key, name.word(key), *value});
    }
    return limits;
}

spec::Verify verify_from(const YamlEntry& entry, const std::vector<spec::Argument>& arguments)
{
    const Yaml& section = entry.value;
    spec::Verify verify{.location = entry.key.location(), .limits = limits_from(section, arguments)};
    if (const auto pairs = words_under(section, "pairs", "an argument's name"))
        verify.pairs = pairs->list();
    if (const YamlEntry* reference = section.one_of({"expected", "kernels", "configuration", "host"}))
        verify.reference = {reference_from(section, *reference), reference->key.location()};
    if (const Yaml* types = section.find("types"))
        verify.types = {single_entries_under(section, "types", "a type"), types->location()};
    return verify;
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
    node.allow_keys("search",
                    {"strategy", "options", "seed", "max_evals", "fraction", "time_limit_seconds", "target"});
    return {.location = node.location(),
            .strategy = word_under(node, "strategy", "strategy"),
            .options = entries_under(node, "options", "an option"),
            .seed = setting_under(node, "seed"),
            .max_evals = setting_under(node, "max_evals"),
            .fraction = setting_under(node, "fraction"),
            .time_limit_seconds = setting_under(node, "time_limit_seconds"),
            .target = setting_under(node, "target")};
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
                                   "objective", "search", "measure", "timeouts"});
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
                          .measure = measure_from(root)};
    if (const Yaml* sweep = root.find("sweep"))
        campaign.sweep = {entries_under(root, "sweep", "the sweep of '{}'"), sweep->location()};
    for (const auto& [name, node] : root.entries_of("parameters"))
        campaign.parameters.push_back(parameter_from(name, node));
    if (const auto constraints = words_under(root, "constraints", "a constraint"))
        campaign.constraints = constraints->list();
    for (const auto& [name, node] : root.entries_of("arguments"))
        campaign.arguments.push_back(argument_from(name, respelt_argument(node, campaign.notices)));
    if (const Yaml* kernels = root.find("kernels"))
        campaign.kernels = kernels_from(*kernels);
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
