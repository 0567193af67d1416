#include "campaign/yaml/yaml.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\n';
}

[[noreturn]] void fail_for_kind(const Yaml& node, std::string_view what, std::string_view wanted)
{
    if (node.kind == Yaml::Kind::nothing)
        node.fail(fmt::format("{} has no value", what));
    std::string found = node.is_list() ? "a list" : "keys with values";
    if (node.is_scalar())
        found = fmt::format("'{}'", node.scalar.substr(0, 60));
    const bool lacks_space = node.is_scalar() && contains(node.scalar, ":");
    node.fail(fmt::format("{} must be {}, not {}{}", what, wanted, found,
                          lacks_space ? "; a ':' needs a space after it" : ""));
}

std::string suggest_or_list(std::string_view word, const std::vector<std::string>& words)
{
    const std::string suggestion = did_you_mean(word, words);
    return suggestion.empty() ? "; the choices are " + join(words, ", ") : suggestion;
}

}  // namespace

YamlText::YamlText(std::string file_name, std::string content)
    : file(std::move(file_name)), text(std::move(content)), line_starts{0}
{
    for (std::size_t i = 0; i + 1 < text.size(); ++i)
        if (text[i] == '\n')
            line_starts.push_back(i + 1);
}

Location YamlText::locate(std::size_t position, std::size_t length) const
{
    if (line_starts.empty())
        return {file, 0, static_cast<int>(position + 1), static_cast<int>(length), text};
    const auto next = std::ranges::upper_bound(line_starts, position);
    const std::size_t start = *(next - 1);
    // Every expression keeps its location, so those of one endless line must not each hold all of it.
    constexpr std::size_t longest_shown = 2000;
    const std::size_t size = (next == line_starts.end() ? text.size() : *next) - start;
    std::string line = size > longest_shown ? "" : text.substr(start, size);
    std::erase(line, '\n');
    std::ranges::replace(line, '\t', ' ');
    return {.file = file,
            .line = static_cast<int>(next - line_starts.begin()),
            .column = static_cast<int>(std::min(position - start, size) + 1),
            .length = static_cast<int>(length),
            .line_text = std::move(line)};
}

Location Yaml::location() const
{
    return trim(scalar).empty() ? document->locate(position, 1) : locate(0, scalar.size());
}

Location Yaml::locate(std::size_t offset, std::size_t length) const
{
    // YAML changes only blanks and escapes, so the other characters appear in the file in the same order.
    const std::string& source = document->text;
    std::size_t at = position;
    if (!is_plain && at < source.size())
        at = source[at] == '|' || source[at] == '>' ? std::min(source.find('\n', at), source.size()) : at + 1;
    for (std::size_t i = 0; i < scalar.size(); ++i) {
        if (is_blank(scalar[i]))
            continue;
        const std::size_t found = source.find(scalar[i], at);
        if (found == std::string::npos)
            return document->locate(position, 1);
        if (i >= offset)
            return document->locate(found, length);
        at = found + 1;
    }
    return document->locate(at, 1);
}

void Yaml::fail(std::string_view message) const
{
    fail_at(location(), message);
}

const std::string& Yaml::text(std::string_view what) const
{
    if (is_map())
        fail(
            fmt::format("{} must be one value; put it in quotes if it holds ': ' or starts with '{{'", what));
    if (!is_scalar())
        fail_for_kind(*this, what, "one value");
    return scalar;
}

const std::vector<YamlEntry>& Yaml::map(std::string_view what) const
{
    if (is_scalar() || is_list())
        fail_for_kind(*this, what, "keys with values");
    return entries;
}

std::vector<Yaml> Yaml::list(std::string_view what) const
{
    if (is_map())
        fail_for_kind(*this, what, "a list");
    return is_scalar() ? std::vector{*this} : items;
}

void Yaml::allow_keys(std::string_view what, const std::vector<std::string>& keys) const
{
    for (const auto& [key, value] : map(what)) {
        if (std::ranges::find(keys, key.scalar) != keys.end())
            continue;
        key.fail(fmt::format("unknown key '{}' in {}{}", key.scalar, what,
                             contains(key.scalar, ":") ? "; a ':' needs a space after it"
                                                       : suggest_or_list(key.scalar, keys)));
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
        if (std::ranges::find(keys, entry.key.scalar) == keys.end())
            continue;
        if (found != nullptr)
            entry.key.fail(fmt::format("give '{}' or '{}', not both", found->key.scalar, entry.key.scalar));
        found = &entry;
    }
    return found;
}

std::size_t Yaml::choice(std::string_view what, const std::vector<std::string>& words) const
{
    const auto found = std::ranges::find(words, text(what));
    if (found == words.end())
        fail(fmt::format("unknown {} '{}'{}", what, scalar, suggest_or_list(scalar, words)));
    return found - words.begin();
}

bool Yaml::flag(std::string_view what) const
{
    const std::string word = to_lower(text(what));
    if (word != "true" && word != "false")
        fail(fmt::format("{} must be true or false, not '{}'", what, scalar));
    return word == "true";
}

}  // namespace hone::detail
