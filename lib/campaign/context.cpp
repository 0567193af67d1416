#include "campaign/context.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

/// A list as the language would spell it.
std::string list_as_formula(const Term& node)
{
    return node.is_list ? "[" + join(vector_of(node.items, list_as_formula), ", ") + "]" : node.text;
}

Formula formula_of(const Term& node)
{
    return node.is_list ? Formula::parse(list_as_formula(node), node.location()) : parse_formula(node);
}

}  // namespace

bool for_each_combination(const ExpressionList& expressions, const std::vector<Parameter>& parameters,
                          const std::function<void(const Configuration&)>& visit)
{
    constexpr std::size_t max_combinations = 100000;
    std::vector<const Parameter*> read;
    std::size_t count = 1;
    for (const Parameter& parameter : parameters) {
        const auto reads_it = [&](const Expression& item) {
            return std::ranges::binary_search(item.slots(), parameter.name);
        };
        if (std::ranges::none_of(expressions.items, reads_it))
            continue;
        read.push_back(&parameter);
        count *= parameter.values.size();
        if (count > max_combinations)
            return false;
    }
    for (std::size_t number = 0; number < count; ++number) {
        Configuration values;
        for (std::size_t rest = number; const Parameter* parameter : read) {
            values.set(parameter->name, parameter->values[rest % parameter->values.size()]);
            rest /= parameter->values.size();
        }
        try {
            visit(values);
        } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): such a configuration gets no plan
        }
    }
    return true;
}

void Context::check_new_name(const Text& key, std::string_view what) const
{
    const std::string& name = key.text;
    if (!is_identifier(name))
        key.fail(fmt::format("'{}' cannot name {}: use letters, digits and _, and start with a letter", name,
                             what));
    if (is_reserved_word(name) || name == "device" || name == "time")
        key.fail(fmt::format("'{}' cannot name {}: it has a meaning in expressions", name, what));
    if (scope.find(name) != nullptr)
        key.fail(fmt::format("'{}' cannot name {}: a variable or a parameter has that name", name, what));
}

Expression Context::expression(const Term& node, std::string_view what, const Scope* in)
{
    return bind(formula_of(node), what, in);
}

Expression Context::sequence(const Term& node, std::string_view what)
{
    const Formula formula = formula_of(node);
    note_reads(formula);
    return formula.bind_sequence(scope, what);
}

void Context::note_reads(const Formula& formula)
{
    for (const std::string& name : formula.names()) {
        if (const auto found = sources_.find(name); found != sources_.end())
            reads_.insert(reads_.end(), found->second.begin(), found->second.end());
        else if (name.starts_with("device."))
            reads_.push_back(name);
    }
}

Expression Context::bind(const Formula& formula, std::string_view what, const Scope* in)
{
    note_reads(formula);
    Expression expression = formula.bind(in != nullptr ? *in : scope, what);
    constexpr std::size_t max_values_held = 10'000'000;
    values_held += expression.values_held();
    if (values_held > max_values_held)
        fail_at(
            formula.location(),
            fmt::format("with this, the campaign's lists have more than {} values in all, which is too many "
                        "to hold; use fewer values, or larger steps",
                        max_values_held));
    return expression;
}

ExpressionList Context::expressions(const Term& node, std::string_view what)
{
    ExpressionList list{.location = node.location()};
    for (const Term& item : node.list())
        list.items.push_back(expression(item, what));
    if (list.items.empty())
        node.fail(fmt::format("{} is empty", what));
    return list;
}

void Context::require_fixed(const Expression& expression, std::string_view what) const
{
    for (const std::string& name : expression.slots())
        if (std::ranges::find(parameters, name, &Parameter::name) != parameters.end())
            fail_at(expression.location(),
                    fmt::format("{} must be the same for every configuration, so it cannot depend on the "
                                "parameter '{}'",
                                what, name));
}

void Context::require_fixed(const ExpressionList& list, std::string_view what) const
{
    for (const Expression& item : list.items)
        require_fixed(item, what);
}

bool Context::is_loop_variable(const std::string& slot) const
{
    return std::ranges::count(parameters, slot, &Parameter::name) == 0 && !open.values.contains(slot);
}

bool Context::follows_size_alone(const ExpressionList& list) const
{
    return std::ranges::all_of(list.items, [&](const Expression& item) {
        return std::ranges::all_of(item.slots(),
                                   [&](const auto& slot) { return open.values.contains(slot); });
    });
}

const std::string* Context::loop_read_by(const ExpressionList& list) const
{
    for (const Expression& item : list.items)
        for (const std::string& name : item.slots())
            if (is_loop_variable(name))
                return &name;
    return nullptr;
}

void Context::require_no_loop(const ExpressionList& list, std::string_view what) const
{
    for (const Expression& item : list.items)
        if (const ExpressionList one{{item}}; const std::string* name = loop_read_by(one))
            fail_at(item.location(),
                    fmt::format("{} cannot read the loop's variable '{}', since a loop never causes "
                                "a build; pass it to the kernel as a value in 'args'",
                                what, *name));
}

std::set<std::string> Context::reads_since(std::size_t first) const
{
    return {reads_.begin() + static_cast<std::ptrdiff_t>(first), reads_.end()};
}

bool Context::read_device_since(std::size_t first) const
{
    return std::ranges::any_of(reads_since(first),
                               [](const auto& name) { return name.starts_with("device."); });
}

void Context::keep_structural_since(std::size_t first)
{
    structural_variables.merge(reads_since(first));
}

void Context::set_sources(const std::string& name, std::set<std::string> sources)
{
    sources_[name] = std::move(sources);
}

Formula parse_formula(const Text& node, std::size_t offset, std::size_t length)
{
    const std::string_view part = std::string_view(node.text).substr(offset, length);
    const std::string_view text = trim(part);
    if (text.empty())
        node.fail("an expression is missing here");
    // YAML has its own words for these.
    if (const std::string word = to_lower(text);
        word == ".nan" || word == ".inf" || word == "+.inf" || word == "-.inf")
        return Formula::constant(word == ".nan"    ? std::nan("")
                                 : word == "-.inf" ? -HUGE_VAL
                                                   : HUGE_VAL,
                                 node.location());
    return Formula::parse(text, node.locate(text.data() - node.text.data(), text.size()));
}

}  // namespace hone::detail
