#include "campaign/yaml/spelling.hpp"

#include <array>

#include <fmt/format.h>

#include "campaign/spec.hpp"

namespace hone::detail {
namespace {

/// Keys that a release took, and that the manual no longer teaches.
struct Spelling {
    std::string_view section, released, key;
};
constexpr std::array<Spelling, 9> released_spellings{{
    {"argument", "normalized_coords", "normalized"},
    {"normal", "std", "deviation"},
    {"normal", "stddev", "deviation"},
    {"uniform", "min", "low"},
    {"uniform", "max", "high"},
    {"integers", "min", "low"},
    {"integers", "max", "high"},
    {"host", "function", "name"},
    {"host", "file", "source"},
}};

Yaml word_at(const Yaml& place, std::string text)
{
    return {{std::move(text), true, place.document, place.position}, Yaml::Kind::scalar};
}

Yaml empty_at(const Yaml& place, Yaml::Kind kind)
{
    return {{.document = place.document, .position = place.position}, kind};
}

void drop_key(Yaml& map, std::string_view key)
{
    std::erase_if(map.entries, [&](const YamlEntry& entry) { return entry.key.text == key; });
}

void set_key(Yaml& map, const std::string& key, Yaml value)
{
    drop_key(map, key);
    map.entries.push_back({word_at(value, key), std::move(value)});
}

Yaml map_of_one(const std::string& key, const Yaml& value)
{
    Yaml map = empty_at(value, Yaml::Kind::map);
    set_key(map, key, value);
    return map;
}

void respell_keys(Yaml& map, std::string_view section)
{
    for (const auto& [place, released, key] : released_spellings) {
        if (const YamlEntry* entry = place == section ? map.one_of({released, key}) : nullptr) {
            set_key(map, std::string(key), entry->value);
            drop_key(map, released);
        }
    }
}

void respell_image(Yaml& node, std::vector<std::string>& notices)
{
    const auto dimensions_in = [&](std::string_view key) {
        const Yaml* word = node.find(key);
        return word != nullptr ? spec::image_dimensions(word->text) : 0;
    };
    const bool is_in_type = dimensions_in("type") > 0;
    const std::size_t count = dimensions_in(is_in_type ? "type" : "space");
    if (count == 0)
        return;
    if (const Yaml* shape =
            node.find("fill") != nullptr ? node.find("shape") : &node.require("an image", "shape");
        shape != nullptr && shape->is_list() && shape->items.size() != count)
        shape->fail(
            fmt::format("this image needs a shape of {} dimensions, not {}", count, shape->items.size()));
    if (is_in_type) {
        const Yaml* element = node.find("element");
        set_key(node, "type", element != nullptr ? *element : word_at(node, "float"));
        drop_key(node, "element");
    }
    if (const Yaml* space = node.find("space"); space != nullptr && !space->text.starts_with("image"))
        notices.push_back(
            describe_ignored(space->location(), "this space", "the type makes the argument an image"));
    set_key(node, "space", word_at(node, "image"));
}

/// A map, whose keys are numbers where a list gives no names.
Yaml named_fields(const Yaml& fields)
{
    if (!fields.is_list())
        return fields;
    Yaml map = empty_at(fields, Yaml::Kind::map);
    for (Yaml field : fields.items) {
        const Yaml* name = field.find("name");
        if (name == nullptr && field.entries.size() == 1 && field.find("type") == nullptr) {
            map.entries.push_back(field.entries[0]);
            continue;
        }
        Yaml key = name != nullptr ? *name : word_at(field, std::to_string(map.entries.size()));
        drop_key(field, "name");
        map.entries.push_back({std::move(key), std::move(field)});
    }
    return map;
}

/// Gives each field its part of the struct's `value`, by name or in order.
void share_out_values(const Yaml& values, Yaml& fields)
{
    const auto names = vector_of(fields.entries, [](const YamlEntry& field) { return field.key.text; });
    if (!values.is_list())
        values.allow_keys("a struct's value", names);
    else if (values.items.size() != names.size())
        values.fail(fmt::format("this needs one value for each of the {} fields", names.size()));
    for (std::size_t i = 0; i < names.size(); ++i) {
        const Yaml* value = values.is_list() ? &values.items[i] : values.find(names[i]);
        Yaml& field = fields.entries[i].value;
        if (value != nullptr && field.find("value") != nullptr)
            value->fail(fmt::format("the field '{}' has a value already", names[i]));
        if (value != nullptr)
            set_key(field, "value", *value);
    }
}

void respell_struct(Yaml& node)
{
    if (const Yaml* type = node.find("type");
        type != nullptr && type->is_map() && node.find("fields") == nullptr) {
        set_key(node, "fields", *type);
        set_key(node, "type", word_at(node, "struct"));
    }
    const Yaml* given = node.find("fields");
    if (given == nullptr)
        return;
    Yaml fields = named_fields(*given);
    for (YamlEntry& field : fields.entries)
        if (field.value.is_scalar())
            field.value = map_of_one("type", field.value);
    if (const Yaml* values = node.find("value"))
        share_out_values(*values, fields);
    for (YamlEntry& field : fields.entries)
        respell_struct(field.value);
    drop_key(node, "value");
    set_key(node, "fields", std::move(fields));
}

}  // namespace

Yaml respelt_argument(Yaml node, std::vector<std::string>& notices)
{
    respell_image(node, notices);
    respell_struct(node);
    respell_keys(node, "argument");
    const auto says = [&](std::string_view key, std::string_view word) {
        const Yaml* value = node.find(key);
        return value != nullptr && value->text == word;
    };
    if (says("space", "local") && says("role", "scratch"))
        drop_key(node, "role");
    return node;
}

Yaml respelt_pair(const YamlEntry& fill)
{
    const std::string& kind = fill.key.text;
    Yaml fields = fill.value;
    if (fields.is_scalar() ? fields.text != "true" : !fields.items.empty())
        return fields;

    using Keys = std::vector<std::string>;
    const Keys keys = kind == "linear"   ? Keys{"start", "step"}
                      : kind == "normal" ? Keys{"mean", "deviation"}
                                         : Keys{"low", "high"};
    respell_keys(fields, kind);
    if (fields.is_map())
        fields.allow_keys(fmt::format("{{{}: {{{}, {}}}}}", kind, keys[0], keys[1]), keys);
    const Yaml* first = fields.find(keys[0]);
    const Yaml* second = fields.find(keys[1]);
    Yaml pair = empty_at(fields, Yaml::Kind::list);
    pair.items = {first != nullptr ? *first : word_at(fields, "0"),
                  second != nullptr ? *second : word_at(fields, kind == "integers" ? "10" : "1")};
    return pair;
}

Yaml respelt_host(Yaml node)
{
    if (node.items.size() == 1)
        node = Yaml(node.items[0]);
    if (node.is_scalar())
        return map_of_one("source", node);
    respell_keys(node, "host");
    return node;
}

}  // namespace hone::detail
