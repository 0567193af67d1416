#include "campaign/metrics.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/settings.hpp"

namespace hone::detail {
namespace {

/// Says how to get a value that Hone knows but that this campaign does not measure.
void refuse_unobserved(const std::string& name, const Text& node)
{
    for (const auto& [observer, values] : observer_values())
        if (std::ranges::count(values, name) > 0)
            node.fail(
                fmt::format("'{}' needs an observer; add measure: {{observers: [{}]}}", name, observer));
    if (std::ranges::count(error_values(), name) > 0)
        node.fail(fmt::format("'{}' needs a reference; add 'verify'", name));
}

/// In an expression, `GB/s` is a division.
void refuse_unspellable(const Text& node, const Named<Scoring::Metric>& earlier)
{
    for (const auto& [name, metric] : earlier)
        if (!is_identifier(name) && contains(node.text, name))
            node.fail(
                fmt::format("an expression cannot name the metric '{0}'; give it a name of letters, digits "
                            "and _ first, and use that: {{rate: \"{1}\", {0}: rate}}",
                            name, metric.expression.text()));
}

Expression read_metric(const Text& node, Context& context, const Scope& scope,
                       const Named<Scoring::Metric>& earlier)
{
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

}  // namespace

Metrics Scoring::evaluate(Configuration values, double time_ms, const Metrics& observed) const
{
    values.set("time", time_ms);
    for (const auto& [name, value] : observed)
        if (!values.contains(name) && !metrics.contains(name))
            values.set(name, value);

    Metrics results;
    for (const auto& [name, metric] : metrics) {
        const auto& [expression, function] = metric;
        if (!std::ranges::all_of(expression.slots(), [&](const auto& slot) { return values.contains(slot); }))
            continue;
        try {
            const Value value = function ? Value(function(values)) : expression.evaluate(values);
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
    for (const auto& [name, metric] : metrics) {
        if (metric.function)
            continue;
        const Expression& expression = metric.expression;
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

Scoring read_scoring(const CampaignSpec& campaign, Context& context, const std::vector<std::string>& observed)
{
    Scoring scoring;
    Scope scope = context.scope;
    std::vector<std::string> known{"time"};
    known.insert(known.end(), observed.begin(), observed.end());
    for (const std::string& name : known)
        if (scope.find(name) == nullptr)
            scope.set_slot(name);

    for (const auto& [key, expression, function] : campaign.metrics) {
        const std::string& name = key.text;
        if (trim(name).empty() || std::ranges::count(known, name) > 0 ||
            std::ranges::count(context.parameters, name, &Parameter::name) > 0)
            key.fail(fmt::format("'{}' cannot name a metric: results have a value of that name", name));
        scoring.metrics.set(
            name,
            {function ? Expression() : read_metric(expression, context, scope, scoring.metrics), function});
        if (is_identifier(name))
            scope.set_slot(name);
        known.push_back(name);
    }
    if (!campaign.objectives.empty())
        scoring.objectives.clear();
    for (const auto& [metric, maximize, location] : campaign.objectives) {
        if (std::ranges::count(known, metric.text) == 0)
            refuse_unobserved(metric.text, metric);
        if (std::ranges::count(scoring.objectives, metric.text, &Objective::name) > 0)
            fail_at(location, fmt::format("'{}' is an objective twice", metric.text));
        scoring.objectives.push_back({known[metric.choice("metric", known)], maximize});
    }
    return scoring;
}

}  // namespace hone::detail
