#include "campaign/parameters.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/literal.hpp"
#include "space/constraints.hpp"

namespace hone::detail {
namespace {

void check_parameter_value(const Value& value, const Yaml& node)
{
    if (value.is_list())
        node.fail(node.is_scalar() && !node.scalar.starts_with('[')
                      ? "a parameter's value cannot be a list; write an expression that gives the values "
                        "without [ ] around it"
                      : "a parameter's value cannot be a list; give each of its parts a parameter");
    if (value.is_float() && !std::isfinite(value.as_float()))
        node.fail("a parameter's value must be finite");
    if (value.is_text() &&
        (value.as_text().find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos ||
         value.as_text().ends_with('\\')))
        node.fail("a parameter's value must fit on one line");
}

Value::List read_parameter_values(const Yaml& node, const std::string& name, Context& context)
{
    const std::size_t first = context.mark();
    const auto lacks_device = [&] { return !context.has_device && context.read_device_since(first); };
    Value::List values;
    try {
        values = read_choices(node, context, fmt::format("the parameter '{}'", name), {});
    } catch (const InputError&) {
        if (!lacks_device())
            throw;
    }
    if (lacks_device())
        return {};
    for (std::size_t i = 0; i < values.size(); ++i)
        check_parameter_value(values[i], node.is_list() ? node.items[i] : node);
    return values;
}

void read_parameters(const Yaml& section, Context& context, SpaceDefinition& space)
{
    for (const auto& [key, node] : section.map("parameters")) {
        context.check_new_name(key, "a parameter");
        if (node.is_map())
            node.allow_keys("a parameter", {"values", "default"});
        const Yaml& values = node.is_map() ? node.require("a parameter", "values") : node;
        context.parameters.push_back({key.scalar, read_parameter_values(values, key.scalar, context)});
        if (const Yaml* chosen = node.find("default"))
            space.defaults.push_back(read_pin(*chosen, context.parameters.size() - 1, context));
    }
    // Only now, since one parameter's values cannot depend on another.
    for (const Parameter& parameter : context.parameters)
        context.scope.set_slot(parameter.name);
}

void read_derived(const Yaml& section, Context& context)
{
    for (const auto& [key, node] : section.map("derived")) {
        context.check_new_name(key, "a derived value");
        const std::size_t first = context.mark();
        context.scope.set_expression(key.scalar, context.expression(node, "a derived value"));
        context.set_sources(key.scalar, context.reads_since(first));
    }
}

std::vector<Constraint> compile_constraints(const SpaceDefinition& space)
{
    std::vector<Constraint> constraints;
    for (const Expression& expression : space.constraints)
        std::ranges::move(constraints_of(expression, space.parameters), std::back_inserter(constraints));
    return constraints;
}

}  // namespace

Space SpaceDefinition::build() const
{
    return {parameters, compile_constraints(*this)};
}

ValueIndices SpaceDefinition::complete(const Space& space, ValueIndices start, const std::vector<Pin>& pins,
                                       std::string_view what) const
{
    for (const Pin& pin : pins)
        start[pin.parameter] = pin.value;
    const Constraint* broken = space.broken_by(start);
    if (broken == nullptr)
        return start;
    Random random(0);
    if (pins.empty())
        return space.repair(start, random);

    std::vector<Constraint> narrowed = compile_constraints(*this);
    for (const Pin& pin : pins)
        narrowed.push_back({.parameters = {pin.parameter}, .holds = [pin](const ValueIndices& config) {
                                return config[pin.parameter] == pin.value;
                            }});
    try {
        return Space(parameters, std::move(narrowed)).repair(start, random);
    } catch (const InputError&) {
        const auto culprit = std::ranges::find_first_of(pins, broken->parameters, {}, &Pin::parameter);
        fail_at((culprit != pins.end() ? *culprit : pins.front()).location,
                fmt::format("no valid configuration has {}: {} breaks the constraint '{}'", what,
                            to_string(space.values(start)), broken->text));
    }
}

SpaceDefinition read_space(const Yaml& root, Context& context)
{
    SpaceDefinition space;
    if (const Yaml* section = root.find("parameters"))
        read_parameters(*section, context, space);
    space.parameters = context.parameters;
    if (const Yaml* section = root.find("derived"))
        read_derived(*section, context);
    if (const Yaml* section = root.find("constraints")) {
        for (const Yaml& node : section->list("constraints")) {
            (void)node.text("a constraint");
            space.constraints.push_back(context.expression(node, "a constraint"));
        }
    }
    return space;
}

Pin read_pin(const Yaml& node, std::size_t parameter, Context& context)
{
    const auto& [name, values] = context.parameters[parameter];
    const std::string what = fmt::format("the value of '{}'", name);
    // A lone name is text if the parameter has that text, and a variable otherwise.
    const bool is_text = std::ranges::find(values, Value(node.text(what))) != values.end();
    const std::size_t first = context.mark();
    const Value value = is_text ? Value(node.scalar) : read_literal(node, context, what);
    const auto found = std::ranges::find(values, value);
    const bool is_known = context.has_device || (!values.empty() && !context.read_device_since(first));
    if (found == values.end() && is_known)
        node.fail(fmt::format("{} is not among the values of '{}': {}", value.to_string(), name,
                              Value(values).to_string().substr(0, 200)));
    return {parameter, static_cast<std::uint32_t>(found - values.begin()), node.location()};
}

}  // namespace hone::detail
