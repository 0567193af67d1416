#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/json.hpp"
#include "hone/value.hpp"

namespace hone::detail {

struct JsonMember;

/// A JSON value. An object keeps its order and has no index, as a cache is one object of 100,000 members.
struct JsonItem {
    using List = std::vector<JsonItem>;
    using Members = std::vector<JsonMember>;

    std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, List, Members> data;
};

struct JsonMember {
    std::string name;
    JsonItem item;
};

struct Document {
    JsonItem root;
    /// The text ends early. The root and its last member then hold what was whole of theirs.
    bool is_cut = false;
};

/// Whether the text begins as a JSON object with a member does.
[[nodiscard]] bool looks_like_json(std::string_view text);

/// A part of a document that knows its place, so that an error names it: "results[3].times.runtimes".
/// Every function throws InputError on a value of another kind.
class JsonField {
public:
    JsonField(const JsonItem& item, std::string path) : item_(&item), path_(std::move(path)) {}

    [[nodiscard]] const JsonItem& item() const { return *item_; }
    [[nodiscard]] const std::string& path() const { return path_; }
    [[noreturn]] void fail(std::string_view message) const;

    template <class Kind>
    [[nodiscard]] bool is() const
    {
        return std::holds_alternative<Kind>(item_->data);
    }

    /// A member that is null counts as missing.
    [[nodiscard]] std::optional<JsonField> find(std::string_view name) const;
    [[nodiscard]] JsonField at(std::string_view name) const;
    [[nodiscard]] const JsonItem::Members& members() const;
    [[nodiscard]] std::vector<JsonField> items() const;
    /// Empty if the member is missing.
    [[nodiscard]] std::vector<JsonField> items_of(std::string_view name) const;

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] std::string text_or(std::string_view name, std::string_view fallback) const;
    [[nodiscard]] double number() const;
    [[nodiscard]] double number_or(std::string_view name, double fallback) const;
    /// A list's numbers, less any that are not finite.
    [[nodiscard]] std::vector<double> numbers() const;
    /// Null is the text "None", as Python spells it to a compiler.
    [[nodiscard]] Value value() const;

private:
    template <class Kind>
    [[nodiscard]] const Kind& as(std::string_view kind) const;

    const JsonItem* item_;
    std::string path_;
};

/// The root's members that hold so many records that only one at a time is made a tree.
struct RecordLists {
    std::span<const std::string_view> names;
    /// Is given each whole record, until it returns false. `head` is the root as far as it has been read: its
    /// last member is the list, empty.
    std::function<bool(const Document& head, const JsonField& record)> visit;
};

/// JSON as Python writes it: NaN and Infinity are read, as null. Throws InputError with the line.
/// The `lists` are left empty.
[[nodiscard]] Document parse_document(std::string_view text, const std::string& file, RecordLists lists = {});

[[nodiscard]] Json json_of_item(const JsonItem& item);

/// Nothing unless it is a number.
[[nodiscard]] std::optional<double> number_in(const JsonItem& item);

}  // namespace hone::detail
