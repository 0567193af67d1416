#include <fmt/format.h>

#include "campaign/yaml/parts.hpp"

namespace hone::detail {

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

spec::Entries entries_under(const Yaml& map, std::string_view key, std::string_view what, const char* blank)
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

std::vector<spec::Entries> cases_from(const Yaml& list, std::string_view what)
{
    if (list.items.empty())
        list.fail(
            fmt::format("{} is a list of values of the variables, such as [{{n: 4097}}, {{n: 1}}]", what));
    return vector_of(list.items, [&](const Yaml& item) {
        if (item.entries.empty())
            item.fail(fmt::format("each item of {} gives variables their values, as {{n: 4097}} does", what));
        return vector_of(item.entries, [](const YamlEntry& entry) {
            return spec::Entry{entry.key, entry.value.term("a variable")};
        });
    });
}

}  // namespace hone::detail
