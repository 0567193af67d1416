#include "campaign/parameters.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "campaign/literal.hpp"
#include "space/constraints.hpp"

namespace hone::detail {
namespace {

void check_parameter_value(const Value& value, const Term& node)
{
    if (value.is_list())
        node.fail(!node.is_list && !node.text.starts_with('[')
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

Value::List read_parameter_values(const Term& node, const std::string& name, Context& context)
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
        check_parameter_value(values[i], node.is_list ? node.items[i] : node);
    return values;
}

Constraint constraint_of(const Rule& rule, const std::vector<Parameter>& parameters, const Location& location)
{
    Constraint constraint{.text = rule.text, .location = location};
    std::vector<Parameter> read;
    for (const std::string& name : rule.parameters) {
        const auto found = std::ranges::find(parameters, name, &Parameter::name);
        if (found == parameters.end())
            fail_at(location,
                    fmt::format("the constraint '{}' reads '{}', which is no parameter", rule.text, name));
        constraint.parameters.push_back(found - parameters.begin());
        read.push_back(*found);
    }
    constraint.holds = [read, places = constraint.parameters,
                        holds = rule.holds](const ValueIndices& config) {
        Configuration values;
        for (std::size_t i = 0; i < read.size(); ++i)
            values.set(read[i].name, read[i].values[config[places[i]]]);
        return holds(values);
    };
    return constraint;
}

}  // namespace

std::vector<Constraint> SpaceDefinition::compile(const std::vector<Parameter>& all) const
{
    auto compiled =
        vector_of(rules, [&](const auto& rule) { return constraint_of(rule.value, all, rule.location); });
    for (const Expression& expression : constraints)
        std::ranges::move(constraints_of(expression, all), std::back_inserter(compiled));
    return compiled;
}

Space SpaceDefinition::build() const
{
    return {parameters, compile(parameters)};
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

    std::vector<Constraint> narrowed = compile(parameters);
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

SpaceDefinition read_space(const CampaignSpec& campaign, Context& context)
{
    SpaceDefinition space;
    const std::size_t start = context.mark();
    for (const auto& [name, values, default_value] : campaign.parameters) {
        context.check_new_name(name, "a parameter");
        context.parameters.push_back({name.text, read_parameter_values(values, name.text, context)});
        if (default_value)
            space.defaults.push_back(read_pin(*default_value, context.parameters.size() - 1, context));
    }
    context.keep_structural_since(start);
    // Only now, since one parameter's values cannot depend on another.
    for (const Parameter& parameter : context.parameters)
        context.scope.set_slot(parameter.name);
    space.parameters = context.parameters;

    for (const auto& [name, value] : campaign.derived) {
        context.check_new_name(name, "a derived value");
        const std::size_t first = context.mark();
        context.scope.set_expression(name.text, context.expression(value, "a derived value"));
        context.set_sources(name.text, context.reads_since(first));
    }
    for (const Term& constraint : campaign.constraints)
        space.constraints.push_back(context.expression(constraint, "a constraint"));
    for (const Rule& rule : campaign.rules)
        space.rules.push_back({rule, {.file = campaign.file}});
    return space;
}

Pin read_pin(const Term& node, std::size_t parameter, Context& context)
{
    const auto& [name, values] = context.parameters[parameter];
    const std::string what = fmt::format("the value of '{}'", name);
    // A lone name is text if the parameter has that text, and a variable otherwise.
    const bool is_text = std::ranges::find(values, Value(node.text)) != values.end();
    const std::size_t first = context.mark();
    const Value value = is_text ? Value(node.text) : read_literal(node, context, what);
    const auto found = std::ranges::find(values, value);
    const bool is_known = context.has_device || (!values.empty() && !context.read_device_since(first));
    if (found == values.end() && is_known)
        node.fail(fmt::format("{} is not among the values of '{}': {}", value.to_string(), name,
                              Value(values).to_string().substr(0, 200)));
    return {parameter, static_cast<std::uint32_t>(found - values.begin()), node.location()};
}

}  // namespace hone::detail
