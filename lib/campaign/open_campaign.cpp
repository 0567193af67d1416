#include "campaign/open_campaign.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "campaign/planner.hpp"
#include "campaign/variables.hpp"

namespace hone::detail {
namespace {

bool is_quantity(const Value& value)
{
    return value.is_int() || value.is_float();
}

/// 1, 1.0 and true are equal values, but give different macros.
bool is_same_value(const Value& left, const Value& right)
{
    if (left.is_list() && right.is_list())
        return std::ranges::equal(left.as_list(), right.as_list(), is_same_value);
    return left == right && left.is_int() == right.is_int() && left.is_bool() == right.is_bool();
}

bool is_computed(const Reading& reading, const std::string& variable)
{
    return !reading.context.sources_of(variable).contains(variable);
}

OpenVariables open_all_but(const std::set<std::string>& closed, const Reading& plain)
{
    OpenVariables open;
    const auto is_open = [&](const std::string& name) { return open.values.contains(name); };
    for (const auto& [name, value] : plain.variables) {
        if (!is_computed(plain, name) && is_quantity(value) && !closed.contains(name))
            open.values.set(name, value);
        else if (std::ranges::any_of(plain.context.sources_of(name), is_open))
            open.followers.insert(name);
    }
    return open;
}

}  // namespace

OpenCampaign::OpenCampaign(ShippedCampaign campaign, const Variables& changes, const Device& device)
    : campaign_(std::move(campaign)), device_(device)
{
    CampaignFile& file = campaign_.file;
    for (const std::string& name : campaign_.required)
        if (!changes.contains(name))
            fail_at({.file = file.spec().file},
                    fmt::format("'{}' is swept, so a launch needs a value for it", name));
    const Reading plain = file.read_for_launch(changes, device);
    // What is read later must not depend on the disk, nor on the working folder.
    if (!file.spec().files)
        file = file.for_launch(std::make_shared<const SourceFiles>(plain.setup.files()));
    first_ = plain.variables;
    identity_ = file.launch_identity(plain);
    for (const auto& [name, value] : file.variables().combinations().at(0))
        if (!is_computed(plain, name))
            defaults_.set(name, value);

    reading_ = read_open(plain, changes);
    for (const std::string& name : reading_.context.open.followers)
        followers_.set(name, std::get<Expression>(*reading_.context.scope.find(name)));
    const std::vector<Parameter>& parameters = reading_.space.parameters;
    for (const Parameter& parameter : parameters)
        preferred_.set(parameter.name, parameter.values.at(0));
    for (const Pin& pin : reading_.space.defaults)
        preferred_.set(parameters[pin.parameter].name, parameters[pin.parameter].values.at(pin.value));
    open_arguments_ = std::make_shared<const std::vector<OpenArgument>>(detail::open_arguments(reading_));
}

Reading OpenCampaign::read_open(const Reading& plain, const Variables& changes) const
{
    std::set<std::string> closed = plain.context.structural_variables;
    // In `tile if is_tiled else 1`, a variable decides whether an application may pass the value.
    for (const ArgumentDefinition& argument : plain.setup.arguments.all) {
        for (const Expression& number : argument.value.expressions().items) {
            const std::vector<std::string> names = Formula::parse(number.text()).names();
            if (number.is_constant() && std::ranges::any_of(names, [&](const std::string& name) {
                    const Scope::Meaning* meaning = plain.context.scope.find(name);
                    const auto* known = std::get_if<Expression>(meaning);
                    return meaning != nullptr && (known == nullptr || !known->is_constant());
                }))
                closed.insert(argument.variables.begin(), argument.variables.end());
        }
    }
    try {
        return campaign_.file.read_for_launch(changes, device_, open_all_but(closed, plain));
    } catch (const InputError&) {
        return plain;  // it is valid only once a variable has folded a branch away
    }
}

std::optional<Variables> OpenCampaign::variables_at(const Variables& changes) const
{
    for (const std::string& name : campaign_.required)
        if (!changes.contains(name))
            return std::nullopt;
    Variables variables = first_;
    for (const auto& [name, usual] : defaults_) {
        const Value* given = changes.find(name);
        const Value& value = given != nullptr ? *given : usual;
        if (is_quantity(value) && reading_.context.open.values.contains(name))
            variables.at(name) = value;
        else if (!is_same_value(value, first_.at(name)))
            return std::nullopt;
    }
    for (const auto& [name, expression] : followers_)
        variables.at(name) = expression.evaluate(variables);
    for (const auto& [name, value] : changes)
        if (!defaults_.contains(name) && !(variables.contains(name) && variables.at(name) == value))
            return std::nullopt;
    return variables;
}

Configuration OpenCampaign::Size::slots_of(Configuration values) const
{
    for (const auto& [name, first] : campaign_.reading_.context.open.values)
        values.set(name, variables_.at(name));
    return values;
}

Configuration OpenCampaign::Size::defaults() const
{
    if (!obstacle(campaign_.preferred_))
        return campaign_.preferred_;
    return campaign_.campaign_.file.default_values(variables_, campaign_.device_);
}

Plan OpenCampaign::Size::plan(const Configuration& values) const
{
    const SetupDefinition& setup = campaign_.reading_.setup;
    return make_plan(setup.kernels, setup.arguments, slots_of(values));
}

Argument OpenCampaign::Size::resolve(const OpenArgument& argument, const Configuration& values) const
{
    return campaign_.reading_.setup.arguments.all[argument.index].resolve(slots_of(values));
}

std::optional<std::string> OpenCampaign::Size::obstacle(const Configuration& values) const
{
    const SpaceDefinition& space = campaign_.reading_.space;
    if (auto reason = unknown_value(space.parameters, values))
        return reason;
    for (const auto& [rule, location] : space.rules)
        if (auto reason = breach_of(rule, values))
            return reason;
    const Configuration slots = space.constraints.empty() ? Configuration{} : slots_of(values);
    for (const Expression& constraint : space.constraints) {
        try {
            if (constraint.evaluate(slots).as_bool())
                continue;
        } catch (const DivisionByZero&) {  // NOLINT(bugprone-empty-catch): that too rules a configuration out
        }
        return fmt::format("it breaks the constraint '{}'", constraint.text());
    }
    return std::nullopt;
}

bool OpenCampaign::Size::has_identity(const Named<std::string>& tuned, bool compares_launch) const
{
    const ShippedCampaign& shipped = campaign_.campaign_;
    if (shipped.has_current_winners)
        return true;
    if (!compares_launch || variables_ == campaign_.first_)
        return is_same_kernel(campaign_.identity_, tuned, compares_launch);
    const Reading here = shipped.file.read_for_launch(variables_, campaign_.device_);
    return is_same_kernel(shipped.file.launch_identity(here), tuned, true);
}

/// In the campaign's own spelling: a winners file does not tell 1.0 from 1.
std::optional<Configuration> OpenCampaign::Size::adapt(const ProblemInfo& /*tuned*/,
                                                       const Configuration& config) const
{
    const std::vector<Parameter>& parameters = campaign_.reading_.space.parameters;
    const bool is_whole =
        std::ranges::all_of(parameters, [&](const Parameter& each) { return config.contains(each.name); });
    Configuration values = is_whole ? campaign_.preferred_ : defaults();
    for (const auto& [name, offered] : parameters) {
        if (const Value* value = config.find(name)) {
            const auto own = std::ranges::find(offered, *value);
            values.at(name) = own != offered.end() ? *own : *value;
        }
    }
    return values;
}

}  // namespace hone::detail
