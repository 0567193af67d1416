#include "space/constraints.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "space/expr/builtins.hpp"
#include "space/expr/machine.hpp"

namespace hone::detail {
namespace {

/// Fewer combinations than this are quicker tried than reasoned about.
constexpr double min_combinations_to_bound = 1e6;
constexpr double max_combinations_of_term = 1e4;

/// A part of an expression, as a function of a configuration.
class Part {
public:
    Part(NodePtr node, const std::vector<Parameter>& parameters) : node_(std::move(node))
    {
        const TreeInputs inputs = inputs_of(*node_);
        register_count_ = inputs.register_count;
        if (!inputs.arrays.empty())
            inputs.arrays.begin()->second->span.fail("a constraint cannot read an array");
        for (const auto& slot : inputs.slots) {
            const auto found =
                std::find_if(parameters.begin(), parameters.end(),
                             [&](const Parameter& parameter) { return parameter.name == slot.first; });
            if (found == parameters.end())
                slot.second->span.fail(fmt::format("a constraint cannot read '{}'", slot.first));
            Source source{static_cast<std::size_t>(found - parameters.begin()),
                          slot.second->place,
                          std::make_shared<const Value::List>(found->values),
                          {}};
            for (const Value& value : *source.values)
                source.operands.push_back(Operand::of(value));
            sources_.push_back(std::move(source));
        }
    }

    [[nodiscard]] std::vector<std::size_t> parameters() const
    {
        std::vector<std::size_t> indices;
        indices.reserve(sources_.size());
        for (const Source& source : sources_)
            indices.push_back(source.parameter);
        return indices;
    }

    [[nodiscard]] double combinations() const
    {
        double count = 1;
        for (const Source& source : sources_)
            count *= static_cast<double>(source.operands.size());
        return count;
    }

    [[nodiscard]] bool holds(const ValueIndices& config) const
    {
        try {
            return machine_for(config).is_true(*node_);
        } catch (const DivisionByZero&) {
            return false;
        }
    }

    /// NaN unless it is a number.
    [[nodiscard]] double number(const ValueIndices& config) const
    {
        try {
            const Operand value = machine_for(config).evaluate(*node_);
            return value.is_number() ? value.number() : NAN;
        } catch (const InputError&) {
            return NAN;
        }
    }

    /// The least and greatest value, if it is always a finite number and cheap to try everywhere.
    [[nodiscard]] std::optional<std::pair<double, double>> extent(std::size_t parameter_count) const
    {
        if (combinations() > max_combinations_of_term || node_->size > 100 || has_loop(*node_))
            return std::nullopt;
        std::pair<double, double> extent(INFINITY, -INFINITY);
        ValueIndices config(parameter_count);
        for (auto left = static_cast<std::size_t>(combinations()); left-- > 0;) {
            std::size_t digits = left;
            for (const Source& source : sources_) {
                config[source.parameter] = static_cast<std::uint32_t>(digits % source.operands.size());
                digits /= source.operands.size();
            }
            const double value = number(config);
            if (!std::isfinite(value))
                return std::nullopt;
            extent = {std::min(extent.first, value), std::max(extent.second, value)};
        }
        return extent;
    }

private:
    struct Source {
        std::size_t parameter = 0;
        std::size_t place = 0;
        std::shared_ptr<const Value::List> values;  ///< what the operands point into
        std::vector<Operand> operands;
    };

    static bool has_loop(const Node& node)
    {
        return node.op == Op::generator || node.op == Op::comprehension || is_call_of(node, "range") ||
               std::any_of(node.children.begin(), node.children.end(),
                           [](const NodePtr& child) { return has_loop(*child); });
    }

    /// One for each thread, so that an evaluation allocates nothing.
    [[nodiscard]] Machine& machine_for(const ValueIndices& config) const
    {
        thread_local Machine machine;
        machine.restart({});
        if (machine.registers.size() < register_count_)
            machine.registers.resize(register_count_);
        for (const Source& source : sources_)
            machine.registers[source.place] = source.operands[config[source.parameter]];
        return machine;
    }

    NodePtr node_;
    std::vector<Source> sources_;
    std::size_t register_count_ = 0;
};

/// Parts that are all true exactly where the node is true, or is false if `is_negated`.
void split(const NodePtr& node, bool is_negated, std::vector<NodePtr>& parts)
{
    if (node->op == Op::logical_not) {
        split(node->children[0], !is_negated, parts);
    } else if (node->op == (is_negated ? Op::logical_or : Op::logical_and)) {
        for (const NodePtr& child : node->children)
            split(child, is_negated, parts);
    } else if (is_negated) {
        parts.push_back(make_node({.op = Op::logical_not, .children = {node}, .span = node->span}));
    } else if (node->op == Op::chain) {
        for (std::size_t link = 0; link < node->links.size(); ++link) {
            parts.push_back(make_node({.op = node->links[link],
                                       .children = {node->children[link], node->children[link + 1]},
                                       .span = node->span}));
        }
    } else {
        parts.push_back(node);
    }
}

void flatten(const NodePtr& node, Op op, std::vector<NodePtr>& terms)
{
    if (node->op != op) {
        terms.push_back(node);
        return;
    }
    for (const NodePtr& child : node->children)
        flatten(child, op, terms);
}

/// A sum, or a product of factors that are never negative, that must lie between two numbers.
struct Total {
    bool is_product = false;
    std::vector<Part> terms;
    std::vector<std::pair<double, double>> extents;
    double low = -INFINITY;
    double high = INFINITY;

    [[nodiscard]] double combined(double one, double other) const
    {
        return is_product ? one * other : one + other;
    }

    /// Whether any values of the terms from `known` on can bring it between the two.
    [[nodiscard]] bool is_in_reach(const ValueIndices& config, std::size_t known) const
    {
        double least = is_product ? 1 : 0;
        double most = least;
        double scale = 0;
        for (std::size_t term = 0; term < terms.size(); ++term) {
            const double value = term < known ? terms[term].number(config) : 0;
            least = combined(least, term < known ? value : extents[term].first);
            most = combined(most, term < known ? value : extents[term].second);
            scale = std::max({scale, std::abs(least), is_product ? 0 : std::abs(most)});
        }
        // Rounding must never exclude what the constraint itself would accept.
        return !(least - 1e-9 * (is_product ? least : scale) > high) &&
               !(most + 1e-9 * (is_product ? most : scale) < low);
    }
};

std::optional<Total> total_of(const Node& comparison, const std::vector<Parameter>& parameters)
{
    if (comparison.op < Op::less || comparison.op > Op::equal)
        return std::nullopt;
    const bool is_limit_first = comparison[0].op == Op::constant;
    const Node& limit = comparison[is_limit_first ? 0 : 1];
    const NodePtr& side = comparison.children[is_limit_first ? 1 : 0];
    if (limit.op != Op::constant || !limit.operand.is_number() ||
        (side->op != Op::add && side->op != Op::multiply))
        return std::nullopt;

    Total total{.is_product = side->op == Op::multiply};
    const bool is_upper = (comparison.op <= Op::less_equal) != is_limit_first;
    if (is_upper || comparison.op == Op::equal)
        total.high = limit.operand.number();
    if (!is_upper || comparison.op == Op::equal)
        total.low = limit.operand.number();
    std::vector<NodePtr> terms;
    flatten(side, side->op, terms);
    for (const NodePtr& term : terms) {
        const auto extent = total.terms.emplace_back(term, parameters).extent(parameters.size());
        if (!extent || (total.is_product && extent->first < 0))
            return std::nullopt;
        total.extents.push_back(*extent);
    }
    return total;
}

/// A constraint such as `a * b * ... * z <= 64` can be checked only once every parameter is set. These follow
/// from it and read fewer: `a * b` times the least of the rest is at most 64, and so on.
void add_implied(Total whole, Constraint model, std::vector<Constraint>& constraints)
{
    const auto total = std::make_shared<const Total>(std::move(whole));
    model.parameters.clear();
    for (std::size_t known = 1; known < total->terms.size(); ++known) {
        for (const std::size_t parameter : total->terms[known - 1].parameters())
            model.parameters.push_back(parameter);
        model.holds = [total, known](const ValueIndices& config) {
            return total->is_in_reach(config, known);
        };
        constraints.push_back(model);
    }
}

}  // namespace

std::vector<Constraint> constraints_of(const Expression& expression, const std::vector<Parameter>& parameters)
{
    constexpr std::size_t max_parts = 500;
    std::vector<NodePtr> nodes;
    split(expression.root(), false, nodes);
    if (nodes.size() > max_parts)
        nodes = {expression.root()};

    std::vector<Constraint> constraints;
    for (const NodePtr& node : nodes) {
        const auto part = std::make_shared<const Part>(node, parameters);
        const Constraint constraint{expression.text(), expression.location(), part->parameters(),
                                    [part](const ValueIndices& config) { return part->holds(config); }};
        if (part->combinations() > min_combinations_to_bound && node->size < max_parts)
            if (auto total = total_of(*node, parameters))
                add_implied(std::move(*total), constraint, constraints);
        constraints.push_back(constraint);
    }
    return constraints;
}

}  // namespace hone::detail
