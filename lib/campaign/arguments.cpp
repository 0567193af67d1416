#include "campaign/arguments.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/yaml/spelling.hpp"

namespace hone::detail {
namespace {

void read_sampler(const Yaml& node, ArgumentDefinition& argument)
{
    node.allow_keys("a sampler", {"type", "filter", "addressing", "normalized"});
    argument.base.kind = ArgumentKind::sampler;
    Sampler& sampler = argument.base.sampler;
    if (const Yaml* filter = node.find("filter"))
        sampler.linear_filter = filter->choice("filter", {"nearest", "linear"}) == 1;
    if (const Yaml* normalized = node.find("normalized"))
        sampler.normalized_coordinates = normalized->flag("normalized");
    if (const Yaml* mode = node.find("addressing")) {
        sampler.addressing = static_cast<Addressing>(
            mode->choice("addressing", {"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"}));
        if (sampler.addressing >= Addressing::repeat && !sampler.normalized_coordinates)
            mode->fail("OpenCL repeats an image only with 'normalized: true'");
    }
}

void read_space_and_role(const Yaml& node, Argument& base)
{
    constexpr std::array kinds{ArgumentKind::buffer, ArgumentKind::constant, ArgumentKind::local,
                               ArgumentKind::image};
    if (const Yaml* space = node.find("space"))
        base.kind = kinds.at(space->choice("space", {"global", "constant", "local", "image"}));
    if (base.kind == ArgumentKind::local) {
        node.allow_keys("local memory", {"type", "shape", "space"});
        base.role = Role::scratch;
    }
    if (const Yaml* role = node.find("role")) {
        base.role = static_cast<Role>(role->choice("role", {"input", "output", "inout", "scratch"}));
        if (base.kind == ArgumentKind::constant && base.role != Role::input)
            role->fail("kernels cannot write to constant memory, so its role is input");
    }
    if (const Yaml* normalized = node.find("normalized")) {
        if (base.kind != ArgumentKind::image)
            normalized->fail("only an image or a sampler can be normalized");
        base.is_normalized = normalized->flag("normalized");
    }
}

void read_argument_fill(const Yaml& node, Context& context, const Scope& element_scope,
                        ArgumentDefinition& argument)
{
    Fill fill = read_fill(node, context, element_scope);
    // An output is poisoned instead, so that an element that no kernel writes is found.
    if (argument.base.role == Role::output) {
        context.note_unused(node, "this fill",
                            fmt::format("the output '{}' is overwritten with poison before it is checked; if "
                                        "the kernel needs the fill, as to add to it, give it 'role: inout'",
                                        argument.name()));
        return;
    }
    argument.fill = std::move(fill);
    if (argument.is_input())
        context.require_fixed(argument.fill->operands, "an input's fill");
    else if (argument.fill->kind != Fill::Kind::constant)
        node.fail("scratch takes only a constant fill");
}

void read_memory(const Yaml& node, Context& context, ArgumentTable& table, ArgumentDefinition& argument)
{
    node.allow_keys("a buffer", {"type", "shape", "role", "fill", "space", "normalized"});
    read_space_and_role(node, argument.base);
    argument.type = read_type(node.require("a buffer", "type"), context);

    const std::size_t first = context.mark();
    argument.shape = context.expressions(node.require("a buffer", "shape"), "a shape");
    if (argument.base.role != Role::scratch)
        context.require_fixed(argument.shape, "the shape of an input or output, unlike that of scratch,");
    for (const std::string& name : context.reads_since(first))
        if (argument.base.has_memory() && is_identifier(name) &&
            std::ranges::count(table.size_variables, name) == 0)
            table.size_variables.push_back(name);
}

/// Numbers passed by value join the scope last, so that a fill can read a variable of the same name.
void add_values_to_scope(ArgumentTable& table)
{
    for (const ArgumentDefinition& argument : table.all) {
        const std::vector<Expression>& numbers = argument.value.numbers.items;
        if (numbers.size() == 1) {
            table.element_scope.set_expression(argument.name(), numbers[0]);
        } else if (!numbers.empty()) {
            Scope lanes;
            std::string list;
            for (std::size_t i = 0; i < numbers.size(); ++i) {
                lanes.set_expression(fmt::format("lane{}", i), numbers[i]);
                list += fmt::format("lane{},", i);
            }
            table.element_scope.set_expression(argument.name(), Formula::parse("[" + list + "]").bind(lanes));
        }
    }
    table.element_scope.set_slot("i");
}

void check_image(const Argument& image, const ArgumentDefinition& definition)
{
    const std::size_t size = size_bytes(image.type.scalar);
    if (image.shape.size() > 3)
        fail_at(definition.shape.location, "an image has 1, 2 or 3 dimensions");
    if (size == 8 || image.type.lanes == 3 || image.type.lanes > 4)
        fail_at(definition.type.name.location(), "an image has 1, 2 or 4 channels of at most 32 bits");
    if (image.is_normalized && (size > 2 || is_float(image.type.scalar)))
        fail_at(definition.type.name.location(), "a normalized image has channels of 8- or 16-bit integers");
}

Scalar wider_scalar(Scalar left, Scalar right)
{
    if (is_float(left) != is_float(right))
        return Scalar::f64;
    const auto is_signed = [](Scalar scalar) { return static_cast<int>(scalar) % 2 == 0; };
    return is_float(left) || is_signed(left) == is_signed(right) ? std::max(left, right) : Scalar::i64;
}

}  // namespace

Argument ArgumentDefinition::resolve(const Configuration& values, std::optional<DataType> as) const
{
    Argument argument = base;
    if (has_type())
        argument.type = as ? *as : type.evaluate(values);
    if (base.kind == ArgumentKind::value)
        argument.value =
            base.is_struct ? value.encode(values) : encode_elements(argument.type, 1, value.numbers, values);
    if (!shape.items.empty())
        argument.shape = shape.sizes(values, "a shape");
    if (base.role == Role::scratch && fill)
        argument.value = encode_elements(argument.type, 1, fill->operands, values);
    if (base.kind == ArgumentKind::image)
        check_image(argument, *this);
    return argument;
}

DataType ArgumentDefinition::widest_type(const std::vector<Parameter>& parameters) const
{
    const std::vector<DataType> types = type.choices(parameters);
    DataType widest = types.front();
    for (const DataType other : types) {
        if (other.lanes != widest.lanes)
            fail_at(
                type.name.location(),
                fmt::format("'{}' can be {} or {}, but every configuration works on the same numbers; give "
                            "the scalar type here, and let the kernel read it as vectors",
                            name(), types.front().name(), other.name()));
        widest.scalar = wider_scalar(widest.scalar, other.scalar);
    }
    return widest;
}

std::string ArgumentDefinition::canonical() const
{
    const Sampler& sampler = base.sampler;
    if (base.kind == ArgumentKind::sampler)
        return fmt::format("{} sampler {} {} {}", name(), sampler.normalized_coordinates,
                           sampler.linear_filter, static_cast<int>(sampler.addressing));
    if (base.kind == ArgumentKind::value)
        return fmt::format("{} value {}", name(), value.canonical());
    return fmt::format("{} memory {} {} {} {} {} {}", name(), static_cast<int>(base.kind),
                       static_cast<int>(base.role), base.is_normalized, type.canonical(), shape.canonical(),
                       fill && !is_input() ? fill->canonical() : "");
}

std::vector<std::string> ArgumentTable::names() const
{
    std::vector<std::string> found;
    found.reserve(all.size());
    for (const ArgumentDefinition& argument : all)
        found.push_back(argument.name());
    return found;
}

std::size_t ArgumentTable::index_of(const Yaml& name) const
{
    const auto found = std::ranges::find(all, name.text("an argument's name"), &ArgumentDefinition::name);
    if (found != all.end())
        return found - all.begin();
    const std::string suggestion = did_you_mean(name.scalar, names());
    name.fail(fmt::format("there is no argument '{}'{}", name.scalar,
                          suggestion.empty() ? "; declare it under 'arguments'" : suggestion));
}

std::vector<std::size_t> ArgumentTable::read_args(const Yaml& map) const
{
    const Yaml* args = map.find("args");
    std::vector<std::size_t> indices(args == nullptr ? all.size() : 0);
    std::iota(indices.begin(), indices.end(), 0);
    if (args != nullptr)
        for (const Yaml& name : args->list("args"))
            indices.push_back(index_of(name));
    return indices;
}

ArgumentTable read_arguments(const Yaml& root, Context& context, const Named<Array>& replaced)
{
    ArgumentTable table{.element_scope = context.scope};
    table.element_scope.set_slot("i");
    const Yaml* section = root.find("arguments");
    if (section == nullptr)
        return table;

    for (const auto& [key, written] : section->map("arguments")) {
        const Yaml node = respelt_argument(written);
        if (!is_identifier(key.scalar))
            key.fail(fmt::format("'{}' cannot name an argument: use letters, digits and _", key.scalar));
        const std::string what = fmt::format("the argument '{}'", key.scalar);
        node.allow_keys(what, {"type", "value", "shape", "role", "fill", "space", "normalized", "fields",
                               "packed", "filter", "addressing"});
        if (const Yaml* space = written.find("space"); space != nullptr &&
                                                       space->scalar != node.find("space")->scalar &&
                                                       !space->scalar.starts_with("image"))
            context.note_unused(*space, "this space", "the type makes the argument an image");
        const std::string& type = node.require(what, "type").text("a type");
        ArgumentDefinition argument{.base = {.name = key.scalar}, .location = key.location()};
        const std::size_t first = context.mark();
        if (type == "sampler" || type == "sampler_t") {
            read_sampler(node, argument);
        } else if (const YamlEntry* form = node.one_of({"value", "shape", "fields"}); form == nullptr) {
            node.fail(type == "struct" ? "a struct needs 'fields'" : what + " needs a 'shape' or a 'value'");
        } else if (form->key.scalar == "shape") {
            read_memory(node, context, table, argument);
        } else {
            argument.value = read_by_value(node, context);
            argument.type = argument.value.type;
            argument.base.kind = ArgumentKind::value;
            argument.base.is_struct = argument.value.is_struct();
        }
        argument.variables = context.reads_since(first);
        if (const Yaml* fill = node.find("fill"); fill != nullptr && !replaced.contains(key.scalar))
            read_argument_fill(*fill, context, table.element_scope, argument);
        if (argument.is_input())
            table.element_scope.set_array(key.scalar);
        table.all.push_back(std::move(argument));
    }
    add_values_to_scope(table);
    return table;
}

}  // namespace hone::detail
