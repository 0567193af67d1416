#include "campaign/t1/t1.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "base/gzip.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/t1/translation.hpp"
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

void translate_space(const JsonField& space, const Configuration& defaults, T1Translation& out)
{
    const JsonField list = space.at("TuningParameters");
    const std::vector<JsonField> fields = list.items();
    out.add(list, "parameters:");
    for (std::size_t index = 0; index < fields.size(); ++index) {
        const Parameter& parameter = out.parameters[index];
        out.add(fields[index].at("Name"), fmt::format("  {}:", in_quotes(parameter.name)));
        out.add(fields[index].at("Values"),
                "    values: " + in_quotes(t1_expression(fields[index].at("Values"))));
        if (const Value* value = defaults.find(parameter.name))
            out.add(fields[index], "    default: " + in_quotes(value->to_string()));
    }
    out.add(space, "constraints:");
    for (const JsonField& condition : space.items_of("Conditions"))
        out.add(condition.at("Expression"), "  - " + in_quotes(t1_expression(condition.at("Expression"))));
}

/// Our key for a budget, by its name as a Budget's type or as one of Kernel Tuner's search attributes.
const Named<std::string>& budget_keys()
{
    static const Named<std::string> keys{
        {"TuningDuration", "time_limit_seconds"}, {"time_limit", "time_limit_seconds"},
        {"ConfigurationCount", "max_evals"},      {"max_fevals", "max_evals"},
        {"ConfigurationFraction", "fraction"},    {"fraction", "fraction"}};
    return keys;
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
        out.add(name, "  strategy: " + ours);
    else
        out.result.notices.push_back(
            fmt::format("{}: there is no strategy '{}', so 'auto' is used", name.path(), name.text()));
    return is_known;
}

void translate_search(const JsonField& root, T1Translation& out)
{
    out.add(root, "search:");
    Named<JsonField> budgets;
    if (const auto search = root.find("Search")) {
        const bool takes_options = translate_strategy(search->at("Name"), out);
        out.add(*search, "  options:");
        for (const JsonField& attribute : search->items_of("Attributes")) {
            const std::string name = attribute.at("Name").text();
            if (const std::string* key = budget_keys().find(name))
                budgets.set(*key, attribute.at("Value"));
            else if (takes_options)
                out.add(attribute, fmt::format("    {}: {}", in_quotes(name),
                                               in_quotes(t1_expression(attribute.at("Value")))));
        }
    }
    for (const JsonField& budget : root.items_of("Budget")) {
        const std::string* key = budget_keys().find(budget.at("Type").text());
        if (key == nullptr)
            budget.at("Type").fail("expected TuningDuration, ConfigurationCount or ConfigurationFraction");
        budgets.set(*key, budget.at("BudgetValue"));
    }
    for (const auto& [key, value] : budgets)
        out.add(value, fmt::format("  {}: {}", key, in_quotes(t1_expression(value))));
}

/// Gives the same result as `action`, with the file's name before any error.
template <class Action>
auto in_t1_file(const std::filesystem::path& path, const Action& action)
{
    try {
        return action();
    } catch (const InputError& error) {
        fail_at({.file = path.string()}, error.what());
    }
}

/// Finds now whatever the campaign's reader would find later.
void check_translation(const CampaignText& translation, const std::filesystem::path& path)
{
    try {
        const CampaignFile campaign = CampaignFile::parse(translation.text, path);
        if (campaign.has_kernels() && !campaign.needs_device())
            static_cast<void>(
                campaign.bind(campaign.combinations().front(), {.max_alloc_size = UINT64_MAX}, 1));
    } catch (const InputError& error) {
        throw InputError(translation.explain(error.what()));
    }
}

CampaignText translate_t1(const JsonField& root, const std::filesystem::path& path)
{
    T1Translation start{.result = {.file = path.string()}, .folder = path.parent_path()};
    if (path.extension() == ".gz")
        start.add(root, "name: " + in_quotes(path.stem().stem().string()));
    T1Translation countable = in_t1_file(path, [&] {
        for (const JsonField& parameter : root.at("ConfigurationSpace").at("TuningParameters").items())
            start.parameters.push_back(read_t1_parameter(parameter));
        T1Translation translation = start;
        translate_space(root.at("ConfigurationSpace"), {}, translation);
        return translation;
    });
    check_translation(countable.result, path);

    try {
        in_t1_file(path, [&] {
            translate_t1_kernel(root.at("KernelSpecification"), start);
            const JsonField space = root.at("ConfigurationSpace");
            translate_space(space, usable_defaults(space, start.parameters), start);
            translate_search(root, start);
        });
        check_translation(start.result, path);
        return start.result;
    } catch (const InputError& error) {
        countable.result.cannot_run = error.what();
        return countable.result;
    }
}

}  // namespace

void T1Translation::add(const JsonField& origin, std::string_view line)
{
    result.text.append(line).push_back('\n');
    result.fields.push_back(origin.path());
}

std::string t1_expression(const JsonField& field)
{
    return field.is<std::string>() ? field.text() : literal_of(field.value());
}

Formula t1_formula(const JsonField& field)
{
    return Formula::parse(t1_expression(field), {.file = field.path()});
}

std::string CampaignText::explain(std::string message) const
{
    const std::string prefix = file + ":";
    const std::size_t start = fields.empty() ? std::string::npos : message.find(prefix);
    if (start == std::string::npos)
        return message;
    std::size_t line = 0;
    const std::size_t place = start + prefix.size();
    std::from_chars(message.data() + place, message.data() + message.size(), line);
    const std::size_t cause = message.find(": ", place);
    if (line < 1 || line > fields.size() || cause == std::string::npos)
        return message;

    // `describe` ends with the line and its underline.
    std::vector<std::string> lines = split(std::string_view(message).substr(cause), '\n');
    const auto underline =
        std::ranges::find_if(lines, [](const std::string& part) { return trim(part).starts_with('^'); });
    if (underline != lines.end() && underline - lines.begin() >= 2)
        lines.erase(underline - 1, underline + 1);
    return fmt::format("{} {}{}", message.substr(0, place), fields[line - 1], join(lines, "\n"));
}

CampaignText read_campaign(const std::filesystem::path& path)
{
    Unzipped file = read_unzipped(path, max_campaign_text_bytes);
    if (file.is_cut)
        fail_at({.file = path.string()}, "the file is cut short");
    // JSON is also YAML, so a campaign may be written in it.
    const bool is_t1 = looks_like_json(file.content) && (contains(file.content, "\"ConfigurationSpace\"") ||
                                                         contains(file.content, "\"KernelSpecification\""));
    if (!is_t1)
        return {.text = std::move(file.content), .file = path.string()};
    const Document document = parse_document(file.content, path.string());
    if (document.is_cut)
        fail_at({.file = path.string()}, "the file is cut short");
    return translate_t1({document.root, ""}, path);
}

}  // namespace hone::detail
