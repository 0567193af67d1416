#include "campaign/arguments.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/file_shape.hpp"
#include "campaign/struct_fill.hpp"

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

void read_argument_fill(const spec::Fill& given, Fill fill, Context& context, ArgumentDefinition& argument)
{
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
    if (!argument.is_input() && argument.fill->kind != Fill::Kind::constant)
        fail_at(given.location, "scratch takes only a constant fill");
    if (!argument.is_input() && argument.base.is_struct)
        require_zero_fill(argument.fill->operands);
}

/// Notes the parameter that an input depends on, if there is one.
void note_parameter(const ArgumentTable& table, ArgumentDefinition& input)
{
    for (const Expression& side : input.shape.items)
        if (!side.slots().empty())
            input.parameter = side.slots()[0];
    for (const Expression& operand : input.fill ? input.fill->expressions().items : std::vector<Expression>{})
        for (const std::string& name : operand.slots())
            if (name != "i")
                input.parameter = name;
    for (const std::string& name : input.fill ? input.fill->arrays() : std::vector<std::string>{})
        if (input.parameter.empty())
            input.parameter = std::ranges::find(table.all, name, &ArgumentDefinition::name)->parameter;
    if (!input.parameter.empty())
        input.fill_scope = std::make_shared<const ElementScope>(table.elements);
}

void read_element(const spec::Argument& given, Context& context, ArgumentDefinition& argument)
{
    if (given.type.text != "struct") {
        argument.type = read_type(given.type, context);
        return;
    }
    if (given.kind == ArgumentKind::image)
        given.type.fail("an image cannot hold structs");
    argument.base.is_struct = true;
    argument.base.type = {Scalar::u8};
    const std::size_t first = context.mark();
    argument.value = read_by_value(given, context);
    context.keep_structural_since(first);
    const ExpressionList parts = argument.value.expressions();
    if (argument.base.role != Role::scratch)
        context.require_fixed(parts, "the structs of an input or output, unlike those of scratch,");
    if (std::ranges::all_of(parts.items, &Expression::is_constant))
        argument.base.fields = argument.value.encode({}).fields;
}

ExpressionList read_file_shape(const spec::Argument& given, const Named<Array>& arrays, Context& context,
                               const ArgumentDefinition& argument)
{
    Argument element = argument.base;
    if (element.is_struct)
        element.shape = {argument.value.encode({}).bytes.size()};
    else if (const auto types = argument.type.choices(context.parameters); !types.empty())
        element.type = types[0];
    const Location where = given.fill.value().location;
    return {vector_of(shape_from_file(given, element, arrays, context),
                      [&](std::uint64_t side) { return Expression(side, where); }),
            where};
}

/// The numbers in memory of this shape, as an expression of the open variables if it reads any.
Expression length_of(const ExpressionList& shape, std::uint64_t lanes, const Variables& open)
{
    // With no device yet, a side may be zero.
    if (std::ranges::all_of(shape.items, &Expression::is_constant))
        return Expression(element_count(shape.sizes({}, "a shape", SizeRule::offset)) * lanes);
    Scope sides;
    std::string product = std::to_string(lanes);
    for (std::size_t i = 0; i < shape.items.size(); ++i) {
        sides.set_expression(fmt::format("side{}", i), shape.items[i]);
        product +=
            fmt::format(" * int({}(side{}))", shape.items[i].evaluate(open).is_list() ? "prod" : "", i);
    }
    return Formula::parse(product).bind(sides);
}

/// Lets later expressions read `len(NAME)`, if no configuration changes it.
void define_length(const ArgumentDefinition& argument, Context& context, ArgumentTable& table)
{
    if (!context.follows_size_alone(argument.shape))
        return;
    try {
        const auto types =
            argument.has_type() ? argument.type.choices(context.parameters) : std::vector<DataType>{};
        const Expression length =
            length_of(argument.shape, types.empty() ? 1 : types[0].lanes, context.open.values);
        for (Scope* scope : {&context.scope, &table.inputs.scope, &table.elements.scope})
            scope->set_expression(Scope::length_name(argument.name()), length);
        if (context.scope.find(argument.name()) == nullptr)
            context.set_sources(argument.name(), argument.variables);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): laying the argument out reports it
    }
}

void read_memory(const spec::Argument& given, const Named<Array>& arrays, Context& context,
                 ArgumentTable& table, ArgumentDefinition& argument)
{
    argument.base.role = given.kind == ArgumentKind::local ? Role::scratch : given.role.value;
    if (given.kind == ArgumentKind::local && given.fill)
        fail_at(given.fill->location, "local memory takes no fill");
    if (given.kind == ArgumentKind::constant && given.role.value != Role::input)
        fail_at(given.role.location, "kernels cannot write to constant memory, so its role is input");
    if (given.normalized && given.kind != ArgumentKind::image)
        fail_at(given.normalized->location, "only an image or a sampler can be normalized");
    argument.base.is_normalized = given.normalized && given.normalized->value;
    read_element(given, context, argument);

    const std::size_t first = context.mark();
    argument.shape = given.shape ? context.expressions(*given.shape, "a shape")
                                 : read_file_shape(given, arrays, context, argument);
    for (const std::string& name : context.reads_since(first))
        if (argument.base.has_memory() && is_identifier(name) &&
            std::ranges::count(table.size_variables, name) == 0)
            table.size_variables.push_back(name);
}

/// A struct's fields go by their dotted names, and a vector's lanes also as `x`, `y`, `z` and `w`.
void add_value(const std::string& name, const ByValue& value, Scope& scope)
{
    for (const ByValue& field : value.fields)
        add_value(name + "." + field.name, field, scope);
    const std::vector<Expression>& numbers = value.numbers.items;
    if (numbers.empty() || value.follows_loop)
        return;
    Scope lanes;
    std::string list;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        lanes.set_expression(fmt::format("lane{}", i), numbers[i]);
        list += fmt::format("lane{},", i);
        if (numbers.size() > 1 && numbers.size() <= 4 && value.shape.items.empty())
            scope.set_expression(fmt::format("{}.{}", name, "xyzw"[i]), numbers[i]);
    }
    scope.set_expression(name,
                         numbers.size() == 1 ? numbers[0] : Formula::parse("[" + list + "]").bind(lanes));
}

void add_loop_variables(const std::vector<spec::Step>& steps, Scope& scope)
{
    for (const spec::Step& step : steps) {
        if (const auto* loop = std::get_if<spec::Loop>(&step.action)) {
            if (scope.find(loop->variable.name.text) == nullptr)
                scope.set_slot(loop->variable.name.text);
            add_loop_variables(loop->steps, scope);
        }
    }
}

/// It may read the variable of any loop. Passing it outside that loop is what fails.
ByValue read_declared_value(const spec::Argument& given, const CampaignSpec& campaign, Context& context)
{
    const Scope outside = context.scope;
    add_loop_variables(campaign.kernels, context.scope);
    if (const auto* steps = campaign.verify
                                ? std::get_if<std::vector<spec::Step>>(&campaign.verify->reference.value)
                                : nullptr)
        add_loop_variables(*steps, context.scope);
    ByValue value = read_by_value(given, context);
    context.scope = outside;
    return value;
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
    if (!shape.items.empty())
        argument.shape = shape.sizes(values, "a shape");
    if (base.is_struct && base.kind != ArgumentKind::value) {
        ByValue::Encoded element = value.encode(values);
        argument.shape.push_back(element.bytes.size());
        argument.fields = std::move(element.fields);
    } else if (base.is_struct) {
        argument.value = value.encode(values).bytes;
    } else if (base.kind == ArgumentKind::value) {
        argument.value = value.follows_loop ? Bytes(argument.type.size_bytes())
                                            : encode_elements(argument.type, 1, value.numbers, values);
    }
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
    if (base.kind == ArgumentKind::null)
        return name();
    if (base.kind == ArgumentKind::value)
        return fmt::format("{} value {}", is_in_place ? "" : name(), value.canonical());
    return fmt::format("{} memory {} {} {} {} {} {}", name(), static_cast<int>(base.kind),
                       static_cast<int>(base.role), base.is_normalized,
                       base.is_struct ? value.canonical() : type.canonical(), shape.canonical(),
                       fill && !is_input() ? fill->canonical() : "");
}

std::vector<std::string> ArgumentTable::names() const
{
    std::vector<std::string> declared;
    for (const ArgumentDefinition& argument : all)
        if (!argument.is_in_place)
            declared.push_back(argument.name());
    return declared;
}

std::size_t ArgumentTable::index_of(const Text& name) const
{
    const auto found = std::ranges::find(all, name.text, &ArgumentDefinition::name);
    if (found != all.end() && !found->is_in_place)
        return found - all.begin();
    const std::string suggestion = did_you_mean(name.text, names());
    name.fail(fmt::format("there is no argument '{}'{}", name.text,
                          suggestion.empty() ? "; declare it under 'arguments'" : suggestion));
}

std::size_t ArgumentTable::index_of_output(const Text& name) const
{
    const std::size_t index = index_of(name);
    if (!all[index].is_output())
        name.fail(fmt::format("'{}' is not checked; give it 'role: output' or 'role: inout'", name.text));
    return index;
}

std::size_t ArgumentTable::add_in_place(ByValue value, const Location& where)
{
    // Its name shows it in messages, and can be no other argument's.
    const std::string numbers = join(vector_of(value.numbers.items, &Expression::text), ", ");
    const std::string name = value.is_struct() ? fmt::format("(struct at {}:{})", where.line, where.column)
                                               : fmt::format("({}) {}", value.type.canonical(), numbers);
    all.push_back({.base = {.name = name, .kind = ArgumentKind::value, .is_struct = value.is_struct()},
                   .location = where,
                   .type = value.type,
                   .value = std::move(value),
                   .is_in_place = true});
    return all.size() - 1;
}

std::vector<std::size_t> ArgumentTable::read_args(const spec::Function& function, Context& context)
{
    const std::vector<std::string> declared = names();
    const auto read = [&](const Term& name) {
        if (const spec::Argument* value = spec::find(function.values, name.text))
            return add_in_place(read_by_value(*value, context), value->location);
        if (name.text != spec::null_word || std::ranges::count(declared, name.text) > 0)
            return index_of(name);
        all.push_back({.base = {.name = name.text, .kind = ArgumentKind::null}, .is_in_place = true});
        return all.size() - 1;
    };
    std::vector<std::size_t> passed = function.args
                                          ? vector_of(function.args->list(), read)
                                          : vector_of(std::views::iota(std::size_t{0}, declared.size()));
    for (const std::size_t index : passed)
        for (const Expression& number : all[index].value.expressions().items)
            for (const std::string& name : number.slots())
                if (context.is_loop_variable(name) && std::ranges::count(context.loops, name) == 0)
                    fail_at(
                        function.args ? function.args->location() : function.location,
                        fmt::format(
                            "'{}' reads the loop's variable '{}', so it cannot be passed outside that loop",
                            all[index].name(), name));
    return passed;
}

ArgumentTable read_arguments(const CampaignSpec& campaign, Context& context, const Named<Array>& given_arrays,
                             bool reads_files)
{
    ArgumentTable table{.inputs = {context.scope}, .elements = {context.scope}};
    table.elements.scope.set_slot("i");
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
            argument.value = read_declared_value(given, campaign, context);
            argument.type = argument.value.type;
            argument.base.is_struct = argument.value.is_struct();
        } else {
            read_memory(given, given_arrays, context, table, argument);
        }
        argument.variables = context.reads_since(first);
        const auto read = [&](const spec::Fill& fill, const std::string& name) -> std::optional<Fill> {
            if (given_arrays.contains(name) || (!reads_files && fill.kind && fill.kind->text == "file"))
                return std::nullopt;
            return read_fill(fill, context, table.elements);
        };
        if (argument.is_input() && argument.base.is_struct)
            argument.fill = read_struct_fill(given, argument.base.fields, given_arrays, read);
        else if (auto fill = given.fill ? read(*given.fill, key.text) : std::nullopt)
            read_argument_fill(*given.fill, std::move(*fill), context, argument);
        if (!argument.is_input())
            refuse_field_fills(given);
        if (argument.is_input()) {
            note_parameter(table, argument);
            table.inputs.add_buffer(key.text, argument.base.fields);
            table.elements.add_buffer(key.text, argument.base.fields);
        }
        if (argument.base.has_memory())
            define_length(argument, context, table);
        table.all.push_back(std::move(argument));
    }
    // Numbers passed by value join last, so that a fill can read a variable of the same name.
    for (const ArgumentDefinition& argument : table.all)
        for (Scope* scope : {&table.inputs.scope, &table.elements.scope})
            if (argument.base.kind == ArgumentKind::value)
                add_value(argument.name(), argument.value, *scope);
    table.elements.scope.set_slot("i");
    table.scope = context.scope;
    return table;
}

}  // namespace hone::detail
