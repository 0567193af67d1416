#include "campaign/arguments.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

Sampler read_sampler(const spec::Argument& given)
{
    const Sampler sampler{given.normalized && given.normalized->value, given.linear_filter,
                          given.addressing.value};
    if (sampler.addressing >= Addressing::repeat && !sampler.normalized_coordinates)
        fail_at(given.addressing.location, "OpenCL repeats an image only with 'normalized: true'");
    return sampler;
}

void read_argument_fill(const spec::Fill& given, Context& context, const Scope& element_scope,
                        ArgumentDefinition& argument)
{
    Fill fill = read_fill(given, context, element_scope);
    // An output is poisoned instead, so that an element that no kernel writes is found.
    if (argument.base.role == Role::output) {
        context.notices.push_back(describe_ignored(
            given.location, "this fill",
            fmt::format("the output '{}' is overwritten with poison before it is checked; if "
                        "the kernel needs the fill, as to add to it, give it 'role: inout'",
                        argument.name())));
        return;
    }
    argument.fill = std::move(fill);
    if (argument.is_input())
        context.require_fixed(argument.fill->operands, "an input's fill");
    else if (argument.fill->kind != Fill::Kind::constant)
        fail_at(given.location, "scratch takes only a constant fill");
}

void read_memory(const spec::Argument& given, Context& context, ArgumentTable& table,
                 ArgumentDefinition& argument)
{
    argument.base.role = given.kind == ArgumentKind::local ? Role::scratch : given.role.value;
    if (given.kind == ArgumentKind::local && given.fill)
        fail_at(given.fill->location, "local memory takes no fill");
    if (given.kind == ArgumentKind::constant && given.role.value != Role::input)
        fail_at(given.role.location, "kernels cannot write to constant memory, so its role is input");
    if (given.normalized && given.kind != ArgumentKind::image)
        fail_at(given.normalized->location, "only an image or a sampler can be normalized");
    argument.base.is_normalized = given.normalized && given.normalized->value;
    argument.type = read_type(given.type, context);

    const std::size_t first = context.mark();
    argument.shape = context.expressions(given.shape.value(), "a shape");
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

std::size_t spec::image_dimensions(std::string_view word)
{
    word.remove_suffix(word.ends_with("_t") ? 2 : 0);
    return word == "image1d" ? 1 : word == "image2d" ? 2 : word == "image3d" ? 3 : 0;
}

Argument ArgumentDefinition::resolve(const Configuration& values, std::optional<DataType> as) const
{
    Argument argument = base;
    if (has_type())
        argument.type = as ? *as : type.evaluate(values);
    if (base.kind == ArgumentKind::value)
        argument.value = base.is_struct ? value.encode(values).bytes
                                        : encode_elements(argument.type, 1, value.numbers, values);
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

std::size_t ArgumentTable::index_of(const Text& name) const
{
    const auto found = std::ranges::find(all, name.text, &ArgumentDefinition::name);
    if (found != all.end())
        return found - all.begin();
    const std::string suggestion = did_you_mean(name.text, names());
    name.fail(fmt::format("there is no argument '{}'{}", name.text,
                          suggestion.empty() ? "; declare it under 'arguments'" : suggestion));
}

std::vector<std::size_t> ArgumentTable::read_args(const spec::Function& function) const
{
    if (function.args)
        return vector_of(function.args->list(), [&](const Term& name) { return index_of(name); });
    return vector_of(std::views::iota(std::size_t{0}, all.size()));
}

ArgumentTable read_arguments(const CampaignSpec& campaign, Context& context, const Named<Array>& replaced)
{
    ArgumentTable table{.element_scope = context.scope};
    table.element_scope.set_slot("i");
    for (const spec::Argument& given : campaign.arguments) {
        const Text& key = given.name;
        if (!is_identifier(key.text))
            key.fail(fmt::format("'{}' cannot name an argument: use letters, digits and _", key.text));
        ArgumentDefinition argument{.base = {.name = key.text, .kind = given.kind},
                                    .location = key.location()};
        const std::size_t first = context.mark();
        if (given.kind == ArgumentKind::sampler) {
            argument.base.sampler = read_sampler(given);
        } else if (given.kind == ArgumentKind::value) {
            argument.value = read_by_value(given, context);
            argument.type = argument.value.type;
            argument.base.is_struct = argument.value.is_struct();
        } else {
            read_memory(given, context, table, argument);
        }
        argument.variables = context.reads_since(first);
        if (given.fill && !replaced.contains(key.text))
            read_argument_fill(*given.fill, context, table.element_scope, argument);
        if (argument.is_input())
            table.element_scope.set_array(key.text);
        table.all.push_back(std::move(argument));
    }
    add_values_to_scope(table);
    return table;
}

}  // namespace hone::detail
