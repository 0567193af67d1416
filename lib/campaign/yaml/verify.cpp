#include <fmt/format.h>

#include "campaign/yaml/parts.hpp"
#include "campaign/yaml/spelling.hpp"

namespace hone::detail {
namespace {

spec::Host host_from(const Yaml& node, std::string_view what)
{
    node.allow_keys(what, {"source", "code", "name", "args", "language", "options", "timeout_seconds"});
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

spec::Verify::Reference reference_from(const Yaml& section, const YamlEntry& entry,
                                       const std::vector<spec::Argument>& arguments)
{
    const auto& [key, node] = entry;
    if (key.text == "kernels")
        return steps_from(node);
    if (key.text == "host")
        return host_from(respelt_host(node), key.text);
    if (key.text == "check")
        return spec::Check{host_from(respelt_host(node), key.text)};
    if (key.text == "configuration")
        return node.text == "default" ? spec::Entries{}
                                      : single_entries_under(section, key.text, "the value of '{}'");
    std::vector<spec::Expected> expected;
    for (const auto& [name, values] : node.map("expected")) {
        const spec::Argument* output = spec::find(arguments, name.text);
        if (output != nullptr && !values.entries.empty() &&
            spec::find(output->fields, values.entries[0].key.text))
            values.fail(fmt::format("each field is expected on its own: {}.{}: ...", name.text,
                                    values.entries[0].key.text));
        expected.push_back({name, expected_from(values)});
    }
    return expected;
}

const std::vector<std::string> answer_keys{"check", "unordered", "first", "ignore", "mask", "also"};

/// Whether the entry gives an output its tolerances. The first release let that output be called `mask`.
bool is_output_entry(const YamlEntry& entry, const std::vector<spec::Argument>& arguments)
{
    const spec::Argument* argument = spec::find(arguments, entry.key.text);
    const auto is_limit = [](const YamlEntry& inner) {
        return std::ranges::count(spec::limit_keys, inner.key.text) > 0;
    };
    return argument != nullptr && argument->is_output() &&
           (std::ranges::count(answer_keys, entry.key.text) == 0 ||
            (entry.value.is_map() && std::ranges::all_of(entry.value.entries, is_limit)));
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
        if (const YamlEntry* own = section.one_of({name});
            own != nullptr && is_output_entry(*own, arguments)) {
            if (!own->value.is_map())
                own->value.fail(
                    fmt::format("an output's values go under 'expected': expected: {{{}: ...}}", name));
            own->value.allow_keys("an output's tolerances", spec::limit_keys);
            by_output.push_back(*own);
        }
    }
    keys.insert(keys.end(), answer_keys.begin(), answer_keys.end());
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

}  // namespace

spec::Verify verify_from(const YamlEntry& entry, const std::vector<spec::Argument>& arguments)
{
    Yaml section = entry.value;
    spec::Verify verify{.location = entry.key.location(), .limits = limits_from(section, arguments)};
    std::erase_if(section.entries, [&](const YamlEntry& each) {
        return std::ranges::count(answer_keys, each.key.text) > 0 && is_output_entry(each, arguments);
    });
    const auto names_under = [&](std::string_view key) {
        const auto names = words_under(section, key, "an argument's name");
        return names ? names->list() : std::vector<Term>{};
    };
    verify.pairs = names_under("pairs");
    verify.unordered = names_under("unordered");
    verify.ignore = names_under("ignore");
    verify.first = single_entries_under(section, "first", "the count of '{}'");
    verify.mask = single_entries_under(section, "mask", "the mask of '{}'");
    if (const Yaml* also = section.find("also"))
        verify.also = cases_from(*also, "'also'");
    if (const YamlEntry* reference =
            section.one_of({"expected", "kernels", "configuration", "host", "check"}))
        verify.reference = {reference_from(section, *reference, arguments), reference->key.location()};
    if (const Yaml* types = section.find("types"))
        verify.types = {single_entries_under(section, "types", "a type"), types->location()};
    return verify;
}

}  // namespace hone::detail
