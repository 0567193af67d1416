#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "campaign/term.hpp"

namespace hone::detail {

struct YamlEntry;

/// A YAML node that knows where it stands. Only a scalar has text.
struct Yaml : Text {
    enum class Kind : std::uint8_t { nothing, scalar, list, map };

    Kind kind = Kind::nothing;
    std::vector<Yaml> items;
    std::vector<YamlEntry> entries;

    [[nodiscard]] bool is_scalar() const { return kind == Kind::scalar; }
    [[nodiscard]] bool is_list() const { return kind == Kind::list; }
    [[nodiscard]] bool is_map() const { return kind == Kind::map; }

    /// These fail on a node of another kind, calling it `what`. An empty node is an empty map or list.
    [[nodiscard]] const Text& word(std::string_view what) const;
    [[nodiscard]] Term term(std::string_view what) const;
    /// For where a list is usual.
    [[nodiscard]] Term terms(std::string_view what) const;
    [[nodiscard]] bool flag(std::string_view what) const;
    [[nodiscard]] const std::vector<YamlEntry>& map(std::string_view what) const;

    /// Fails unless this is a map with no other keys.
    void allow_keys(std::string_view what, const std::vector<std::string>& keys) const;
    /// Null if there is no such key.
    [[nodiscard]] const Yaml* find(std::string_view key) const;
    [[nodiscard]] const Yaml& require(std::string_view what, std::string_view key) const;
    /// The entry with one of these keys, or null. Fails if there are two.
    [[nodiscard]] const YamlEntry* one_of(std::initializer_list<std::string_view> keys) const;
    /// Those of the map under `key`, if there is one.
    [[nodiscard]] std::vector<YamlEntry> entries_of(std::string_view key) const;
};

struct YamlEntry {
    Yaml key;
    Yaml value;
};

/// Reads one document, with aliases and `<<` resolved. Throws InputError on bad syntax, on duplicate keys and
/// past the limits on size, nesting and aliases.
[[nodiscard]] Yaml parse_yaml(std::string_view bytes, const std::string& file);

}  // namespace hone::detail
