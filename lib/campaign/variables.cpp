#include "campaign/variables.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/literal.hpp"
#include "space/space.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_sweep_sizes = 10000;

std::vector<std::string> keys_of(const spec::Entries& entries)
{
    return vector_of(entries, [](const spec::Entry& entry) { return entry.name.text; });
}

Value read_variable(const Term& node, Context& context)
{
    if (!node.is_list && node.is_plain && node.text.empty())
        node.fail("a variable has no value");
    const std::size_t first = context.mark();
    Value value = read_literal(node, context, "a variable", {.exponent_is_integer = true});
    if (context.read_device_since(first))
        node.fail("a variable cannot depend on the device; put this under 'derived'");
    return value;
}

void require_few_sizes(std::size_t count, const Location& where)
{
    if (count > max_sweep_sizes)
        fail_at(where, fmt::format("a sweep may have at most {} combinations", max_sweep_sizes));
}

Context context_with_blank_device()
{
    Context context;
    context.scope.set_device({});
    return context;
}

}  // namespace

VariableTable::VariableTable(const CampaignSpec& campaign, Variables overrides)
    : file_(campaign.file), declared_(campaign.variables), sweep_(campaign.sweep.value),
      overrides_(std::move(overrides))
{
    if (!campaign.cases.empty() && !sweep_.empty())
        fail_at(campaign.sweep.location, "a sweep is a product of lists or a list of cases, not both");
    for (const spec::Entries& listed : campaign.cases)
        for (const spec::Entry& entry : listed)
            if (spec::find(sweep_, entry.name.text) == nullptr)
                sweep_.push_back(entry);
    check_settable(overrides_);
    if (campaign.cases.empty())
        read_sweep(campaign.sweep.location);
    else
        read_cases(campaign.cases, campaign.sweep.location);

    std::size_t values_held = 0;
    for (Variables& combination : combinations_) {
        Context context = context_with_blank_device();
        context.values_held = values_held;
        combination = define(combination, context);
        values_held = context.values_held;
    }
    for (const auto& [key, node] : sweep_)
        swept_.set(key.text, combinations_[0].at(key.text));
}

void VariableTable::check_settable(const Variables& values) const
{
    std::vector<std::string> names = keys_of(declared_);
    for (const auto& [key, value] : sweep_)
        if (spec::find(declared_, key.text) == nullptr)
            names.push_back(key.text);

    for (const auto& [name, value] : values) {
        const spec::Entry* entry = spec::find(declared_, name);
        const Term* node = entry != nullptr ? &entry->value : nullptr;
        if (node == nullptr && spec::find(sweep_, name) == nullptr) {
            const std::string suggestion = did_you_mean(name, names);
            fail_at({.file = file_},
                    fmt::format("there is no variable '{}' to set{}", name,
                                !suggestion.empty() ? suggestion
                                : names.empty()     ? "; the campaign has none"
                                                    : "; the variables are " + join(names, ", ")));
        }
        const bool is_number = node != nullptr && !node->text.empty() &&
                               node->text.find_first_not_of("0123456789") == std::string::npos;
        if (is_number && value.is_text())
            node->fail(fmt::format("'{}' is a number, so it cannot be set to '{}'", name, value.as_text()));
    }
}

/// A sweep may read the variables that stand before the first swept one.
Context VariableTable::context_before_sweep() const
{
    Context context = context_with_blank_device();
    const bool declares_all = std::ranges::all_of(
        sweep_, [&](const spec::Entry& entry) { return spec::find(declared_, entry.name.text) != nullptr; });
    for (const auto& [key, node] : declared_) {
        if (!declares_all || spec::find(sweep_, key.text) != nullptr)
            break;
        const Value* set = overrides_.find(key.text);
        context.scope.set_constant(key.text, set != nullptr ? *set : read_variable(node, context));
    }
    return context;
}

void VariableTable::read_sweep(const Location& where)
{
    Context context = context_before_sweep();
    combinations_ = {Variables{}};
    for (const auto& [key, node] : sweep_) {
        Value::List values = read_choices(node, context, fmt::format("the sweep of '{}'", key.text),
                                          {.exponent_is_integer = true});
        if (context.read_device_since(0))
            node.fail("a sweep cannot depend on the device");
        if (const Value* set = overrides_.find(key.text))
            values = {*set};
        swept_.set(key.text, values[0]);
        require_few_sizes(combinations_.size() * values.size(), where);
        for (Variables& start : std::exchange(combinations_, {})) {
            for (const Value& value : values) {
                start.set(key.text, value);
                combinations_.push_back(start);
            }
        }
    }
}

void VariableTable::read_cases(const std::vector<spec::Entries>& cases, const Location& where)
{
    require_few_sizes(cases.size(), where);
    Context context = context_before_sweep();
    std::vector<Variables> all, picked;
    std::set<std::string> seen;
    for (const spec::Entries& listed : cases) {
        Variables& values = all.emplace_back();
        bool agrees = true;
        for (const auto& [key, first] : sweep_) {
            swept_.set(key.text, std::nullopt);
            const spec::Entry* entry = spec::find(listed, key.text);
            if (entry == nullptr && spec::find(declared_, key.text) == nullptr)
                listed[0].name.fail(fmt::format(
                    "this case has no '{}'; give it one, or a default under 'variables'", key.text));
            if (entry != nullptr)
                values.set(key.text, read_variable(entry->value, context));
            const Value* set = overrides_.find(key.text);
            agrees &= set == nullptr || (entry != nullptr && *set == values.at(key.text));
        }
        if (!seen.insert(to_string(values)).second)
            listed[0].name.fail("this case appears twice in the sweep");
        if (agrees)
            picked.push_back(values);
    }
    // Values that are set pick the cases that have them. If none does, they go into every case.
    seen.clear();
    for (const Variables& values : picked.empty() ? all : picked) {
        Variables ordered;
        for (const auto& [key, first] : sweep_)
            if (const Value* value =
                    overrides_.contains(key.text) ? overrides_.find(key.text) : values.find(key.text))
                ordered.set(key.text, *value);
        if (seen.insert(to_string(ordered)).second)
            combinations_.push_back(std::move(ordered));
    }
}

Variables VariableTable::define(const Variables& given, Context& context) const
{
    Variables variables;
    const auto add = [&](const Text& key, const Term* node) {
        const std::string& name = key.text;
        context.check_new_name(key, "a variable");
        const std::size_t first = context.mark();
        const bool is_follower = context.open.followers.contains(name);
        Value value;
        // A case that leaves a variable out has its declared value.
        if (is_follower)
            context.scope.set_expression(name, context.expression(*node, "a variable"));
        else if (is_swept(name) && (given.contains(name) || swept_.at(name)))
            value = given.contains(name) ? given.at(name) : *swept_.at(name);
        else
            value = overrides_.contains(name) ? overrides_.at(name) : read_variable(*node, context);
        if (node != nullptr && node->is_list)
            context.keep_structural_since(first);

        std::set<std::string> sources = context.reads_since(first);
        if (sources.empty() && given.contains(name))
            value = given.at(name);
        context.set_sources(name, sources.empty() ? std::set{name} : std::move(sources));
        if (context.open.values.contains(name))
            context.scope.set_slot(name);
        else if (!is_follower)
            context.scope.set_constant(name, value);
        context.variables.push_back(name);
        variables.set(name, std::move(value));
    };
    for (const auto& [key, node] : sweep_)
        if (spec::find(declared_, key.text) == nullptr)
            add(key, nullptr);
    for (const auto& [key, node] : declared_)
        add(key, &node);
    return variables;
}

std::vector<std::string> VariableTable::varied() const
{
    std::vector<std::string> names;
    for (const auto& swept : swept_)
        if (std::ranges::any_of(combinations_, [&](const Variables& other) {
                return other.at(swept.first) != combinations_[0].at(swept.first);
            }))
            names.push_back(swept.first);
    return names;
}

void VariableTable::check_taken(const Variables& given, const Variables& all) const
{
    for (const auto& [name, value] : given)
        if (literal_of(all.at(name)) != literal_of(value) && all.at(name) != value)
            fail_at(
                {.file = file_},
                fmt::format("'{}' follows other variables; set those, or set it when loading the campaign",
                            name));
}

std::vector<Variables> VariableTable::combinations_at(const std::vector<Variables>& sizes) const
{
    // Values that are set pick the sizes that have them. If none does, they go into every size.
    std::vector<Variables> picked;
    std::ranges::copy_if(sizes, std::back_inserter(picked), [&](const Variables& size) {
        return std::ranges::all_of(overrides_, [&](const Variables::Entry& set) {
            return !size.contains(set.first) || size.at(set.first) == set.second;
        });
    });
    std::vector<Variables> all;
    std::set<std::string> seen_given, seen;
    for (Variables size : picked.empty() ? sizes : picked) {
        check_settable(size);
        for (const auto& [name, value] : overrides_)
            size.set(name, value);
        for (const Variables& combination : combinations_) {
            Variables given = size;
            for (const auto& [name, value] : combination)
                if (is_swept(name) && !size.contains(name))
                    given.set(name, value);
            if (!seen_given.insert(to_string(given)).second)
                continue;
            Context context = context_with_blank_device();
            Variables whole = define(given, context);
            check_taken(size, whole);
            if (seen.insert(to_string(whole)).second)
                all.push_back(std::move(whole));
        }
        require_few_sizes(all.size(), {.file = file_});
    }
    return all;
}

bool VariableTable::has_sweep() const
{
    return std::ranges::any_of(swept_, [&](const auto& entry) { return !overrides_.contains(entry.first); });
}

void VariableTable::rethrow_with_size(const InputError& error, const Variables& given) const
{
    const bool is_unfit = dynamic_cast<const NothingFits*>(&error) != nullptr;
    Variables size;
    for (const auto& [name, value] : given)
        if (has_sweep() ? is_swept(name) : is_unfit)
            size.set(name, value);
    if (size.empty())
        throw;
    std::string message = error.what();
    message.insert(
        std::min(message.find('\n'), message.size()),
        fmt::format(" ({} {:.200})", is_unfit ? "no configuration fits" : "with", to_string(size)));
    if (is_unfit)
        throw NothingFits({}, message);
    throw InputError(message);
}

void VariableTable::check_swept_names(const std::set<std::string>& read) const
{
    for (const auto& [key, node] : sweep_) {
        if (spec::find(declared_, key.text) != nullptr || read.contains(key.text))
            continue;
        if (const std::string suggestion = did_you_mean(key.text, keys_of(declared_)); !suggestion.empty())
            key.fail(fmt::format("there is no variable '{}' to sweep{}", key.text, suggestion));
    }
}

}  // namespace hone::detail
