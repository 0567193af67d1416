#include "base/json_document.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/location.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_json_depth = 32;
/// A text of nothing but "0," takes twenty times its size in memory.
constexpr std::size_t max_json_items = 100'000'000;

/// Without a byte-order mark, or the zeros that a power cut can leave at the end.
std::string_view without_padding(std::string_view text)
{
    if (text.starts_with("\xEF\xBB\xBF"))
        text.remove_prefix(3);
    return text.substr(0, text.find_last_not_of(std::string_view(" \t\r\n\0", 5)) + 1);
}

/// Empty if the text has no such number.
std::string with_null_for_non_finite(std::string_view text)
{
    std::string result;
    std::size_t copied = 0;
    bool is_in_string = false;
    for (std::size_t place = 0; place < text.size(); ++place) {
        const char letter = text[place];
        if (letter == '"')
            is_in_string = !is_in_string;
        else if (letter == '\\')
            ++place;
        if (is_in_string || (letter != 'N' && letter != 'I' && letter != '-'))
            continue;
        for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
            const std::string_view here = text.substr(place, word.size());
            if (word.starts_with(here) && here != "-") {
                result.append(text.substr(copied, place - copied)).append(here == word ? "null" : "n");
                copied = place + here.size();
                place = copied - 1;
                break;
            }
        }
    }
    if (copied > 0)
        result.append(text.substr(copied));
    return result;
}

/// Receives the events of nlohmann's parser, which, unlike its own tree, leaves what came before an error.
class DocumentBuilder {
public:
    Document document;
    std::string error;
    std::size_t error_offset = 0;
    RecordLists lists;

    bool null() { return add({}); }
    bool boolean(bool value) { return add({value}); }
    bool number_integer(std::int64_t value) { return add({value}); }
    bool number_unsigned(std::uint64_t value)
    {
        return value > INT64_MAX ? add({static_cast<double>(value)})
                                 : add({static_cast<std::int64_t>(value)});
    }
    bool number_float(double value, const std::string& /*text*/) { return add({value}); }
    bool string(const std::string& value) { return add({value}); }
    bool binary(const nlohmann::json::binary_t& /*value*/) { return null(); }
    bool start_object(std::size_t /*size*/)
    {
        JsonItem::Members members;
        members.reserve(is_in_list_ && open_.size() == 2 ? record_members_ : 0);
        return open({std::move(members)});
    }
    bool start_array(std::size_t /*size*/) { return open({JsonItem::List()}); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(const std::string& name)
    {
        open_.back().key = name;
        if (open_.size() == 1) {
            is_in_list_ = std::ranges::count(lists.names, name) > 0;
            records_ = 0;
        }
        return true;
    }

    bool parse_error(std::size_t offset, const std::string& /*token*/, const std::exception& cause)
    {
        const std::string_view what = cause.what();
        const std::size_t reason = what.find(" - ");
        error = what.substr(reason != std::string_view::npos ? reason + 3 : what.find("] ") + 2, 200);
        error_offset = offset;
        return false;
    }

    void close_what_is_whole()
    {
        error.clear();
        open_.resize(std::min<std::size_t>(open_.size(), 2));
        while (!open_.empty())
            close();
        document.is_cut = true;
    }

private:
    struct Container {
        JsonItem item;
        std::string key;  ///< of the member being read
    };

    bool add_record(const JsonItem& item)
    {
        if (const auto* members = std::get_if<JsonItem::Members>(&item.data))
            record_members_ = members->size();
        const bool has_keys = std::holds_alternative<JsonItem::Members>(open_[1].item.data);
        if (records_ == 0) {
            head_.root = open_[0].item;
            std::get<JsonItem::Members>(head_.root.data).push_back({open_[0].key, open_[1].item});
        }
        if (!lists.visit(head_, {item, has_keys ? open_[0].key + "[\"" + open_[1].key + "\"]"
                                                : fmt::format("{}[{}]", open_[0].key, records_)}))
            lists.visit = nullptr;
        ++records_;
        record_items_ = 0;
        return true;
    }

    bool add(JsonItem&& item)
    {
        if (is_in_list_ && open_.size() >= 2 && !lists.visit)
            return true;
        if (is_in_list_ && open_.size() == 2)
            return add_record(item);
        if (++(is_in_list_ && open_.size() > 2 ? record_items_ : items_) > max_json_items)
            error = fmt::format("it has more than {} values", max_json_items);
        if (open_.empty())
            document.root = std::move(item);
        else if (auto* list = std::get_if<JsonItem::List>(&open_.back().item.data))
            list->push_back(std::move(item));
        else
            std::get<JsonItem::Members>(open_.back().item.data)
                .push_back({open_.back().key, std::move(item)});
        return error.empty();
    }

    bool open(JsonItem item)
    {
        if (open_.size() == max_json_depth)
            error = fmt::format("it is nested more than {} deep", max_json_depth);
        open_.push_back({std::move(item), {}});
        return error.empty();
    }

    bool close()
    {
        JsonItem item = std::move(open_.back().item);
        open_.pop_back();
        return add(std::move(item));
    }

    std::vector<Container> open_;
    Document head_;
    std::size_t items_ = 0;
    std::size_t record_items_ = 0;
    std::size_t records_ = 0;
    std::size_t record_members_ = 0;  ///< of the last record, which the next one is likely to have too
    bool is_in_list_ = false;
};

std::string_view kind_of_item(const JsonItem& item)
{
    constexpr std::array<std::string_view, 7> kinds{"null", "a boolean", "a number", "a number",
                                                    "text", "a list",    "an object"};
    return kinds.at(item.data.index());
}

}  // namespace

bool looks_like_json(std::string_view text)
{
    text = trim(without_padding(text));
    return text.starts_with('{') && trim(text.substr(1)).starts_with('"');
}

Document parse_document(std::string_view text, const std::string& file, RecordLists lists)
{
    const std::string patched = with_null_for_non_finite(without_padding(text));
    const std::string_view strict = patched.empty() ? without_padding(text) : patched;
    DocumentBuilder builder;
    builder.lists = std::move(lists);
    if (nlohmann::json::sax_parse(strict, &builder))
        return std::move(builder.document);
    // The parser counts the end of the text as a character that it read.
    if (builder.error_offset > strict.size()) {
        builder.close_what_is_whole();
        return std::move(builder.document);
    }
    Location where{.file = file};
    if (builder.error_offset > 0) {
        const std::string_view before = strict.substr(0, builder.error_offset - 1);
        where.line = static_cast<int>(std::count(before.begin(), before.end(), '\n') + 1);
        where.column = static_cast<int>(before.size() - before.rfind('\n'));
    }
    fail_at(where, "this is not valid JSON: " + builder.error);
}

void JsonField::fail(std::string_view message) const
{
    throw InputError(fmt::format("{}{}{}", path_, path_.empty() ? "" : ": ", message));
}

template <class Kind>
const Kind& JsonField::as(std::string_view kind) const
{
    if (!is<Kind>())
        fail(fmt::format("expected {}, not {}", kind, kind_of_item(*item_)));
    return std::get<Kind>(item_->data);
}

const JsonItem::Members& JsonField::members() const
{
    return as<JsonItem::Members>("an object");
}

std::optional<JsonField> JsonField::find(std::string_view name) const
{
    const auto member = std::ranges::find(members(), name, &JsonMember::name);
    if (member == members().end() || std::holds_alternative<std::nullptr_t>(member->item.data))
        return std::nullopt;
    return JsonField(member->item, (path_.empty() ? std::string() : path_ + '.').append(name));
}

JsonField JsonField::at(std::string_view name) const
{
    if (auto member = find(name))
        return std::move(*member);
    fail(fmt::format("'{}' is missing", name));
}

std::vector<JsonField> JsonField::items() const
{
    std::vector<JsonField> fields;
    for (const JsonItem& item : as<JsonItem::List>("a list"))
        fields.emplace_back(item, fmt::format("{}[{}]", path_, fields.size()));
    return fields;
}

std::vector<JsonField> JsonField::items_of(std::string_view name) const
{
    const auto member = find(name);
    return member ? member->items() : std::vector<JsonField>();
}

const std::string& JsonField::text() const
{
    return as<std::string>("text");
}

std::string JsonField::text_or(std::string_view name, std::string_view fallback) const
{
    const auto member = find(name);
    return member ? member->text() : std::string(fallback);
}

double JsonField::number() const
{
    const auto number = number_in(*item_);
    return number ? *number : as<double>("a number");
}

double JsonField::number_or(std::string_view name, double fallback) const
{
    const auto member = find(name);
    return member ? member->number() : fallback;
}

std::vector<double> JsonField::numbers() const
{
    std::vector<double> numbers;
    numbers.reserve(as<JsonItem::List>("a list").size());
    for (const JsonItem& item : as<JsonItem::List>("a list")) {
        if (const auto number = number_in(item))
            numbers.push_back(*number);
        else if (!std::holds_alternative<std::nullptr_t>(item.data))
            fail(fmt::format("expected numbers, not {}", kind_of_item(item)));
    }
    return numbers;
}

Value JsonField::value() const
{
    if (is<std::nullptr_t>())
        return "None";
    if (is<bool>())
        return std::get<bool>(item_->data);
    if (is<std::int64_t>())
        return std::get<std::int64_t>(item_->data);
    if (is<double>())
        return number();
    if (!is<JsonItem::List>())
        return as<std::string>("a number, text or a list");
    Value::List values;
    for (const JsonField& field : items())
        values.push_back(field.value());
    return values;
}

Json json_of_item(const JsonItem& item)
{
    return std::visit(
        []<class Kind>(const Kind& data) {
            Json json;
            if constexpr (std::is_same_v<Kind, JsonItem::List>) {
                json = Json::array();
                for (const JsonItem& part : data)
                    json.push_back(json_of_item(part));
            } else if constexpr (std::is_same_v<Kind, JsonItem::Members>) {
                json = Json::object();
                for (const auto& [name, part] : data)
                    json[name] = json_of_item(part);
            } else {
                json = data;
            }
            return json;
        },
        item.data);
}

std::optional<double> number_in(const JsonItem& item)
{
    if (const auto* integer = std::get_if<std::int64_t>(&item.data))
        return static_cast<double>(*integer);
    const auto* real = std::get_if<double>(&item.data);
    return real != nullptr ? std::optional(*real) : std::nullopt;
}

}  // namespace hone::detail
