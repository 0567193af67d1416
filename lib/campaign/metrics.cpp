#include "campaign/metrics.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/settings.hpp"

namespace hone::detail {
namespace {

/// Says how to get a value that Hone knows but that this campaign does not measure.
void refuse_unobserved(const std::string& name, const Yaml& node)
{
    for (const auto& [observer, values] : observer_values())
        if (std::ranges::count(values, name) > 0)
            node.fail(
                fmt::format("'{}' needs an observer; add measure: {{observers: [{}]}}", name, observer));
    if (std::ranges::count(error_values(), name) > 0)
        node.fail(fmt::format("'{}' needs a reference; add 'verify'", name));
}

/// In an expression, `GB/s` is a division.
void refuse_unspellable(const Yaml& node, const Named<Expression>& earlier)
{
    for (const auto& [name, expression] : earlier)
        if (!is_identifier(name) && contains(node.scalar, name))
            node.fail(
                fmt::format("an expression cannot name the metric '{0}'; give it a name of letters, digits "
                            "and _ first, and use that: {{rate: \"{1}\", {0}: rate}}",
                            name, expression.text()));
}

Expression read_metric(const Yaml& node, Context& context, const Scope& scope,
                       const Named<Expression>& earlier)
{
    (void)node.text("a metric");
    try {
        const Formula formula = parse_formula(node);
        for (const std::string& read : formula.names())
            if (scope.find(read) == nullptr)
                refuse_unobserved(read, node);
        return context.bind(formula, "a metric", &scope);
    } catch (const InputError&) {
        refuse_unspellable(node, earlier);
        throw;
    }
}

Objective read_objective(const Yaml& node, const std::vector<std::string>& known)
{
    if (!node.is_map() || node.entries.empty())
        node.fail("an objective is {minimize: NAME} or {maximize: NAME}");
    node.allow_keys("an objective", {"minimize", "maximize"});
    if (node.entries.size() > 1)
        node.fail("several objectives make a list: [{minimize: time}, {maximize: ...}]");
    const auto& [direction, name] = node.entries[0];
    if (std::ranges::count(known, name.text("an objective")) == 0)
        refuse_unobserved(name.scalar, name);
    return {known[name.choice("metric", known)], direction.scalar == "maximize"};
}

}  // namespace

Metrics Scoring::evaluate(Configuration values, double time_ms, const Metrics& observed) const
{
    values.set("time", time_ms);
    for (const auto& [name, value] : observed)
        if (!values.contains(name) && !metrics.contains(name))
            values.set(name, value);

    Metrics results;
    for (const auto& [name, expression] : metrics) {
        if (!std::ranges::all_of(expression.slots(), [&](const auto& slot) { return values.contains(slot); }))
            continue;
        try {
            const Value value = expression.evaluate(values);
            if (!std::isfinite(value.as_float()))
                continue;
            results.set(name, value.as_float());
            values.set(name, value);
        } catch (const InputError&) {
            continue;
        }
    }
    return results;
}

void Scoring::check(Configuration values) const
{
    // Trial measurements, far apart, so that only an error that they share is the campaign's.
    for (const auto& [name, expression] : metrics) {
        for (const double trial : {0.37, 1.9e-6, 5300.0}) {
            Configuration all = values;
            for (const std::string& slot : expression.slots())
                if (!all.contains(slot))
                    all.set(slot, trial * static_cast<double>(all.size() + 1));
            try {
                const Value value = expression.evaluate(all);
                (void)number_from(value, expression, "a metric");
                if (all.size() == values.size())
                    values.set(name, value);
                break;
            } catch (const DivisionByZero&) {
                break;
            } catch (const InputError&) {
                if (trial > 1)
                    throw;
            }
        }
    }
}

Scoring read_scoring(const Yaml& root, Context& context, const std::vector<std::string>& observed)
{
    Scoring scoring;
    Scope scope = context.scope;
    std::vector<std::string> known{"time"};
    known.insert(known.end(), observed.begin(), observed.end());
    for (const std::string& name : known)
        if (scope.find(name) == nullptr)
            scope.set_slot(name);

    if (const Yaml* section = root.find("metrics")) {
        for (const auto& [key, node] : section->map("metrics")) {
            const std::string& name = key.scalar;
            if (trim(name).empty() || std::ranges::count(known, name) > 0 ||
                std::ranges::count(context.parameters, name, &Parameter::name) > 0)
                key.fail(fmt::format("'{}' cannot name a metric: results have a value of that name", name));
            scoring.metrics.set(name, read_metric(node, context, scope, scoring.metrics));
            if (is_identifier(name))
                scope.set_slot(name);
            known.push_back(name);
        }
    }
    if (const Yaml* section = root.find("objective")) {
        scoring.objectives.clear();
        for (const Yaml& node : section->items.empty() ? std::vector{*section} : section->items) {
            const Objective objective = read_objective(node, known);
            if (std::ranges::count(scoring.objectives, objective.name, &Objective::name) > 0)
                node.fail(fmt::format("'{}' is an objective twice", objective.name));
            scoring.objectives.push_back(objective);
        }
    }
    return scoring;
}

}  // namespace hone::detail
