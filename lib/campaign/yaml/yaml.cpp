#include "campaign/yaml/yaml.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

[[noreturn]] void fail_for_kind(const Yaml& node, std::string_view what, std::string_view wanted)
{
    if (node.kind == Yaml::Kind::nothing)
        node.fail(fmt::format("{} has no value", what));
    std::string found = node.is_list() ? "a list" : "keys with values";
    if (node.is_scalar())
        found = fmt::format("'{}'", node.text.substr(0, 60));
    const bool lacks_space = node.is_scalar() && contains(node.text, ":");
    node.fail(fmt::format("{} must be {}, not {}{}", what, wanted, found,
                          lacks_space ? "; a ':' needs a space after it" : ""));
}

}  // namespace

const Text& Yaml::word(std::string_view what) const
{
    if (is_map())
        fail(
            fmt::format("{} must be one value; put it in quotes if it holds ': ' or starts with '{{'", what));
    if (!is_scalar())
        fail_for_kind(*this, what, "one value");
    return *this;
}

Term Yaml::term(std::string_view what) const
{
    if (!is_list())
        return word(what);
    return {*this, vector_of(items, [&](const Yaml& item) { return item.term(what); })};
}

Term Yaml::terms(std::string_view what) const
{
    if (is_map())
        fail_for_kind(*this, what, "a list");
    return kind == Kind::nothing ? Term(*this, {}) : term(what);
}

std::vector<YamlEntry> Yaml::entries_of(std::string_view key) const
{
    const Yaml* value = find(key);
    return value != nullptr ? value->map(key) : std::vector<YamlEntry>{};
}

const std::vector<YamlEntry>& Yaml::map(std::string_view what) const
{
    if (is_scalar() || is_list())
        fail_for_kind(*this, what, "keys with values");
    return entries;
}

void Yaml::allow_keys(std::string_view what, const std::vector<std::string>& keys) const
{
    for (const auto& [key, value] : map(what)) {
        if (std::ranges::find(keys, key.text) != keys.end())
            continue;
        key.fail(fmt::format("unknown key '{}' in {}{}", key.text, what,
                             contains(key.text, ":") ? "; a ':' needs a space after it"
                                                     : suggest_or_list(key.text, keys)));
    }
}

const Yaml* Yaml::find(std::string_view key) const
{
    const YamlEntry* entry = one_of({key});
    return entry != nullptr ? &entry->value : nullptr;
}

const Yaml& Yaml::require(std::string_view what, std::string_view key) const
{
    const Yaml* value = find(key);
    if (value == nullptr)
        fail(fmt::format("{} needs '{}'", what, key));
    return *value;
}

const YamlEntry* Yaml::one_of(std::initializer_list<std::string_view> keys) const
{
    const YamlEntry* found = nullptr;
    for (const YamlEntry& entry : entries) {
        if (std::ranges::find(keys, entry.key.text) == keys.end())
            continue;
        if (found != nullptr)
            entry.key.fail(fmt::format("give '{}' or '{}', not both", found->key.text, entry.key.text));
        found = &entry;
    }
    return found;
}

bool Yaml::flag(std::string_view what) const
{
    const std::string lower = to_lower(word(what).text);
    if (lower != "true" && lower != "false")
        fail(fmt::format("{} must be true or false, not '{}'", what, text));
    return lower == "true";
}

}  // namespace hone::detail
