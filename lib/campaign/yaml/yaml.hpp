#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/location.hpp"

namespace hone::detail {

/// The text that nodes point into.
struct YamlText {
    std::string file;
    std::string text;                      ///< UTF-8, with lines that end in \n
    std::vector<std::size_t> line_starts;  ///< none for a snippet from a program, which has no line number

    YamlText(std::string file_name, std::string content);
    [[nodiscard]] Location locate(std::size_t position, std::size_t length) const;
};

struct YamlEntry;

/// A YAML node that knows where it stands. Scalars stay text, so `no` and `1e6` mean what their reader wants.
struct Yaml {
    enum class Kind : std::uint8_t { nothing, scalar, list, map };

    Kind kind = Kind::nothing;
    std::string scalar;
    bool is_plain = true;  ///< written without quotes
    std::vector<Yaml> items;
    std::vector<YamlEntry> entries;
    std::shared_ptr<const YamlText> document;
    std::size_t position = 0;

    [[nodiscard]] bool is_scalar() const { return kind == Kind::scalar; }
    [[nodiscard]] bool is_list() const { return kind == Kind::list; }
    [[nodiscard]] bool is_map() const { return kind == Kind::map; }

    [[nodiscard]] Location location() const;
    /// Where a part of `scalar` stands in the file, through quotes, escapes and folded lines.
    [[nodiscard]] Location locate(std::size_t offset, std::size_t length) const;
    [[noreturn]] void fail(std::string_view message) const;

    /// These fail on a node of another kind, calling it `what`. An empty node is an empty map or list.
    [[nodiscard]] const std::string& text(std::string_view what) const;
    [[nodiscard]] const std::vector<YamlEntry>& map(std::string_view what) const;
    /// A scalar is a list of one.
    [[nodiscard]] std::vector<Yaml> list(std::string_view what) const;

    /// Fails unless this is a map with no other keys.
    void allow_keys(std::string_view what, const std::vector<std::string>& keys) const;
    /// Null if there is no such key.
    [[nodiscard]] const Yaml* find(std::string_view key) const;
    [[nodiscard]] const Yaml& require(std::string_view what, std::string_view key) const;
    /// The entry with one of these keys, or null. Fails if there are two.
    [[nodiscard]] const YamlEntry* one_of(std::initializer_list<std::string_view> keys) const;

    /// The place of this scalar among `words`.
    [[nodiscard]] std::size_t choice(std::string_view what, const std::vector<std::string>& words) const;
    [[nodiscard]] bool flag(std::string_view what) const;
};

struct YamlEntry {
    Yaml key;
    Yaml value;
};

/// Reads one document, with aliases and `<<` resolved. Throws InputError on bad syntax, on duplicate keys and
/// past the limits on size, nesting and aliases.
[[nodiscard]] Yaml parse_yaml(std::string_view bytes, const std::string& file);

}  // namespace hone::detail
