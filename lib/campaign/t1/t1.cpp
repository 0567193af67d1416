#include "campaign/t1/t1.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/gzip.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/context.hpp"
#include "campaign/t1/translation.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "search/strategies/strategy.hpp"
#include "space/constraints.hpp"

namespace hone::detail {
namespace {

/// Above the limit of the YAML reader, which gives the better message.
constexpr std::size_t max_campaign_text_bytes = 64 << 20;

Parameter read_t1_parameter(const JsonField& parameter)
{
    const Value values = t1_formula(parameter.at("Values")).bind({}).evaluate();
    return {parameter.at("Name").text(), values.is_list() ? values.as_list() : Value::List{values}};
}

/// Real files have defaults that are not among the values or that break a condition, and their tuners do not
/// mind. This is the valid configuration nearest to them.
Configuration usable_defaults(const JsonField& space_field, const std::vector<Parameter>& parameters)
{
    Scope scope;
    ValueIndices config;
    for (const JsonField& field : space_field.at("TuningParameters").items()) {
        const Parameter& parameter = parameters[config.size()];
        scope.set_slot(parameter.name);
        Value wanted = field.find("Default") ? field.at("Default").value() : parameter.values.front();
        if (wanted.is_list() && wanted.as_list().size() == 1)
            wanted = Value(wanted.as_list()[0]);
        const auto found = std::ranges::find_if(parameter.values, [&](const Value& value) {
            return value == wanted || value.to_string() == wanted.to_string();
        });
        config.push_back(found != parameter.values.end()
                             ? static_cast<std::uint32_t>(found - parameter.values.begin())
                             : 0);
    }
    std::vector<Constraint> constraints;
    for (const JsonField& condition : space_field.items_of("Conditions"))
        std::ranges::move(constraints_of(t1_formula(condition.at("Expression")).bind(scope), parameters),
                          std::back_inserter(constraints));
    const Space space(parameters, std::move(constraints));
    Random random(0);
    return space.values(space.repair(config, random));
}

void translate_space(const JsonField& space, T1Translation& out)
{
    for (const JsonField& field : space.at("TuningParameters").items()) {
        const JsonField name = field.at("Name");
        if (spec::find(out.result.parameters, name.text()) != nullptr)
            name.fail(fmt::format("the parameter '{}' appears twice", name.text()));
        out.parameters.push_back(read_t1_parameter(field));
        out.result.parameters.push_back({out.at(name, name.text()), out.expression(field.at("Values"))});
    }
    for (const JsonField& condition : space.items_of("Conditions"))
        out.result.constraints.emplace_back(out.expression(condition.at("Expression")));
}

void translate_defaults(const JsonField& space, T1Translation& out)
{
    const Configuration defaults = usable_defaults(space, out.parameters);
    auto parameter = out.result.parameters.begin();
    for (const JsonField& field : space.at("TuningParameters").items())
        parameter++->default_value = out.at(field, defaults.at(field.at("Name").text()).to_string());
}

/// Our budget by its name as a Budget's type or as one of Kernel Tuner's search attributes. Null if it is
/// none.
std::optional<Term>* budget_named(const std::string& name, spec::Search& search)
{
    return name == "TuningDuration" || name == "time_limit"        ? &search.time_limit_seconds
           : name == "ConfigurationCount" || name == "max_fevals"  ? &search.max_evals
           : name == "ConfigurationFraction" || name == "fraction" ? &search.fraction
                                                                   : nullptr;
}

/// False if we have no such strategy, and its options mean nothing.
bool translate_strategy(const JsonField& name, T1Translation& out)
{
    const std::string lower = to_lower(name.text());
    const std::string ours = lower == "random"          ? "random_sample"
                             : lower == "deterministic" ? "brute_force"
                                                        : lower;
    const bool is_known = std::ranges::count(strategy_names(), ours) > 0;
    if (is_known)
        out.result.search.strategy = out.at(name, ours);
    else
        out.result.notices.push_back(
            fmt::format("{}: there is no strategy '{}', so 'auto' is used", name.path(), name.text()));
    return is_known;
}

void translate_search(const JsonField& root, T1Translation& out)
{
    spec::Search& ours = out.result.search;
    if (const auto search = root.find("Search")) {
        const bool takes_options = translate_strategy(search->at("Name"), out);
        for (const JsonField& attribute : search->items_of("Attributes")) {
            const std::string name = attribute.at("Name").text();
            if (std::optional<Term>* budget = budget_named(name, ours))
                *budget = out.expression(attribute.at("Value"));
            else if (takes_options)
                ours.options.push_back({out.at(attribute, name), out.expression(attribute.at("Value"))});
        }
    }
    for (const JsonField& field : root.items_of("Budget")) {
        std::optional<Term>* budget = budget_named(field.at("Type").text(), ours);
        if (budget == nullptr)
            field.at("Type").fail("expected TuningDuration, ConfigurationCount or ConfigurationFraction");
        *budget = out.expression(field.at("BudgetValue"));
    }
}

/// Runs a step of the translation, and then finds whatever binding the campaign would find later.
template <class Step>
void translate_and_check(T1Translation& out, const Step& step)
{
    located({}, out.result.file, step);
    const CampaignFile campaign(out.result);
    if (campaign.has_kernels() && !campaign.needs_device())
        static_cast<void>(campaign.bind(campaign.combinations().front(), {.max_alloc_size = UINT64_MAX}, 1));
}

CampaignSpec translate_t1(const JsonField& root, const std::filesystem::path& path)
{
    T1Translation out{.result = {.file = path.string(), .folder = path.parent_path()}};
    if (path.extension() == ".gz")
        out.result.name = snippet(path.string(), path.stem().stem().string());
    translate_and_check(out, [&] { translate_space(root.at("ConfigurationSpace"), out); });
    CampaignSpec countable = out.result;
    try {
        translate_and_check(out, [&] {
            translate_t1_kernel(root.at("KernelSpecification"), out);
            translate_defaults(root.at("ConfigurationSpace"), out);
            translate_search(root, out);
        });
        return out.result;
    } catch (const InputError& error) {
        countable.cannot_run = error.what();
        return countable;
    }
}

}  // namespace

Text T1Translation::at(const JsonField& origin, const std::string& text) const
{
    Text made = snippet(result.file + ": " + origin.path(), text);
    made.is_plain = false;
    return made;
}

Text T1Translation::expression(const JsonField& field) const
{
    return at(field, t1_expression(field));
}

std::string t1_expression(const JsonField& field)
{
    return field.is<std::string>() ? field.text() : literal_of(field.value());
}

Formula t1_formula(const JsonField& field)
{
    return Formula::parse(t1_expression(field), {.file = field.path()});
}

CampaignSpec read_campaign(const std::filesystem::path& path)
{
    const Unzipped file = read_unzipped(path, max_campaign_text_bytes);
    if (file.is_cut)
        fail_at({.file = path.string()}, "the file is cut short");
    // JSON is also YAML, so a campaign may be written in it.
    const bool is_t1 = looks_like_json(file.content) && (contains(file.content, "\"ConfigurationSpace\"") ||
                                                         contains(file.content, "\"KernelSpecification\""));
    if (!is_t1)
        return read_yaml(file.content, path);
    const Document document = parse_document(file.content, path.string());
    if (document.is_cut)
        fail_at({.file = path.string()}, "the file is cut short");
    return translate_t1({document.root, ""}, path);
}

}  // namespace hone::detail
