#include <fmt/format.h>

#include "campaign/yaml/parts.hpp"
#include "campaign/yaml/spelling.hpp"

namespace hone::detail {
namespace {

spec::Fill fill_from(const Yaml& node)
{
    if (node.is_scalar())
        return {.operands = node.word("a fill"), .location = node.location()};
    if (node.map("fill").size() != 1)
        node.fail("a fill has one key, as in {uniform: [-1, 1]}");
    const auto& [key, value] = node.entries[0];
    spec::Fill fill{.kind = key.word("fill"), .location = node.location()};
    if (key.text == "file" || key.text == "expression")
        fill.operands = value.word(key.text == "file" ? "file" : "a fill");
    else if (key.text == "constant")
        fill.operands = value.terms("a fill");
    else if (key.text == "uniform" || key.text == "normal" || key.text == "integers" || key.text == "linear")
        fill.operands = respelt_pair(node.entries[0]).terms("a fill");
    else if (key.text == "identity" && (value.is_list() || value.is_scalar()) && !value.flag("identity"))
        value.fail("leave identity out, or make it true");
    return fill;
}

spec::Argument value_from(const Text& name, const Yaml& node, bool is_field)
{
    const std::string_view what = is_field ? "a field" : "an argument passed by value";
    (void)node.map(what);
    spec::Argument value{
        .name = name, .location = node.location(), .type = node.require(what, "type").word("a type")};
    if (value.type.text == "struct") {
        node.allow_keys("a struct", {"type", "fields", "packed"});
        for (const auto& [key, field] : node.require("a struct", "fields").map("fields"))
            value.fields.push_back(value_from(key, field, true));
        value.is_packed = flag_under(node, "packed").value_or(spec::Placed<bool>{}).value;
        return value;
    }
    node.allow_keys(what, is_field ? std::vector<std::string>{"type", "value", "shape"}
                                   : std::vector<std::string>{"type", "value"});
    value.value = node.require(what, "value").terms("a value");
    value.shape = terms_under(node, "shape", "a field's shape");
    return value;
}

/// A field of a buffer's structs, which has a fill in place of a value.
spec::Argument buffer_field_from(const Text& name, const Yaml& node);

void read_buffer_fields(const Yaml& node, spec::Argument& owner)
{
    for (const auto& [key, field] : node.require("a struct", "fields").map("fields"))
        owner.fields.push_back(buffer_field_from(key, field));
    owner.is_packed = flag_under(node, "packed").value_or(spec::Placed<bool>{}).value;
}

spec::Argument buffer_field_from(const Text& name, const Yaml& node)
{
    (void)node.map("a field");
    spec::Argument field{
        .name = name, .location = node.location(), .type = node.require("a field", "type").word("a type")};
    if (field.type.text == "struct") {
        node.allow_keys("a struct", {"type", "fields", "packed"});
        read_buffer_fields(node, field);
        return field;
    }
    node.allow_keys("a field of a buffer's structs", {"type", "shape", "fill"});
    field.shape = terms_under(node, "shape", "a field's shape");
    if (const Yaml* fill = node.find("fill"))
        field.fill = fill_from(*fill);
    return field;
}

bool is_memory(const Yaml& node)
{
    return node.one_of({"value", "shape"}) != nullptr ? node.find("shape") != nullptr
                                                      : node.find("fill") != nullptr;
}

void read_memory_keys(const Yaml& node, spec::Argument& argument)
{
    const auto allow = [&](std::string_view what, std::vector<std::string> keys) {
        if (argument.type.text == "struct")
            keys.insert(keys.end(), {"fields", "packed"});
        node.allow_keys(what, keys);
    };
    allow("a buffer", {"type", "shape", "role", "fill", "space", "normalized"});
    const auto space = word_under(node, "space", "space");
    argument.kind = spec::memory_kinds.at(space ? space->choice("space", spec::space_words) : 0);
    if (argument.kind == ArgumentKind::local)
        allow("local memory", {"type", "shape", "space"});
    argument.shape = terms_under(node, "shape", "a shape");
    if (argument.type.text == "struct")
        read_buffer_fields(node, argument);
}

}  // namespace

spec::Argument argument_from(const Text& name, const Yaml& node)
{
    const std::string what = fmt::format("the argument '{}'", name.text);
    node.allow_keys(what, {"type", "value", "shape", "role", "fill", "space", "normalized", "fields",
                           "packed", "filter", "addressing"});
    spec::Argument argument{
        .name = name, .location = node.location(), .type = node.require(what, "type").word("a type")};
    const std::string& type = argument.type.text;
    if (type == "sampler" || type == "sampler_t") {
        node.allow_keys("a sampler", {"type", "filter", "addressing", "normalized"});
        argument.kind = ArgumentKind::sampler;
    } else if (is_memory(node)) {
        read_memory_keys(node, argument);
    } else if (node.one_of({"value", "fields"}) == nullptr) {
        node.fail(type == "struct" ? "a struct needs 'fields'" : what + " needs a 'shape' or a 'value'");
    } else {
        return value_from(name, node, false);
    }
    if (const auto role = word_under(node, "role", "role"))
        argument.role = {static_cast<Role>(role->choice("role", spec::role_words)), role->location()};
    if (const auto filter = word_under(node, "filter", "filter"))
        argument.linear_filter = filter->choice("filter", {"nearest", "linear"}) == 1;
    if (const auto mode = word_under(node, "addressing", "addressing"))
        argument.addressing = {static_cast<Addressing>(mode->choice("addressing", spec::addressing_words)),
                               mode->location()};
    argument.normalized = flag_under(node, "normalized");
    if (const Yaml* fill = node.find("fill"))
        argument.fill = fill_from(*fill);
    return argument;
}

}  // namespace hone::detail
