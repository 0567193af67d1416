#include "campaign/variables.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/literal.hpp"
#include "space/space.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_combinations = 10000;

std::vector<std::string> keys_of(const Yaml& map)
{
    std::vector<std::string> keys;
    keys.reserve(map.entries.size());
    for (const auto& [key, value] : map.entries)
        keys.push_back(key.scalar);
    return keys;
}

Value read_variable(const Yaml& node, Context& context)
{
    const std::size_t first = context.mark();
    Value value = read_literal(node, context, "a variable", {.exponent_is_integer = true});
    if (context.read_device_since(first))
        node.fail("a variable cannot depend on the device; put this under 'derived'");
    return value;
}

Context context_with_blank_device()
{
    Context context;
    context.scope.set_device({});
    return context;
}

}  // namespace

VariableTable::VariableTable(const Yaml& root, Variables overrides)
    : declared_{.document = root.document}, sweep_(declared_), overrides_(std::move(overrides))
{
    if (const Yaml* node = root.find("variables"))
        declared_ = *node;
    if (const Yaml* node = root.find("sweep"))
        sweep_ = *node;
    (void)declared_.map("variables");
    check_overrides();
    read_sweep();

    combinations_ = {Variables{}};
    for (const auto& [name, values] : swept_) {
        if (combinations_.size() * values.size() > max_combinations)
            sweep_.fail(fmt::format("a sweep may have at most {} combinations", max_combinations));
        for (Variables& start : std::exchange(combinations_, {})) {
            for (const Value& value : values) {
                start.set(name, value);
                combinations_.push_back(start);
            }
        }
    }
    std::size_t values_held = 0;
    for (Variables& combination : combinations_) {
        Context context = context_with_blank_device();
        context.values_held = values_held;
        combination = define(combination, context);
        values_held = context.values_held;
    }
}

void VariableTable::check_overrides() const
{
    std::vector<std::string> names = keys_of(declared_);
    for (const auto& [key, value] : sweep_.map("sweep"))
        if (declared_.find(key.scalar) == nullptr)
            names.push_back(key.scalar);

    for (const auto& [name, value] : overrides_) {
        const Yaml* node = declared_.find(name);
        if (node == nullptr && sweep_.find(name) == nullptr) {
            const std::string suggestion = did_you_mean(name, names);
            fail_at({.file = declared_.document->file},
                    fmt::format("there is no variable '{}' to set{}", name,
                                !suggestion.empty() ? suggestion
                                : names.empty()     ? "; the campaign has none"
                                                    : "; the variables are " + join(names, ", ")));
        }
        const bool is_number = node != nullptr && !node->scalar.empty() &&
                               node->scalar.find_first_not_of("0123456789") == std::string::npos;
        if (is_number && value.is_text())
            node->fail(fmt::format("'{}' is a number, so it cannot be set to '{}'", name, value.as_text()));
    }
}

void VariableTable::read_sweep()
{
    // A sweep's lists may read the variables that stand before the first swept one.
    Context context = context_with_blank_device();
    const bool declares_all = std::ranges::all_of(
        sweep_.entries, [&](const YamlEntry& entry) { return declared_.find(entry.key.scalar) != nullptr; });
    for (const auto& [key, node] : declared_.entries) {
        if (!declares_all || sweep_.find(key.scalar) != nullptr)
            break;
        const Value* set = overrides_.find(key.scalar);
        context.scope.set_constant(key.scalar, set != nullptr ? *set : read_variable(node, context));
    }
    for (const auto& [key, node] : sweep_.entries) {
        const Value::List values = read_choices(node, context, fmt::format("the sweep of '{}'", key.scalar),
                                                {.exponent_is_integer = true});
        if (context.read_device_since(0))
            node.fail("a sweep cannot depend on the device");
        const Value* set = overrides_.find(key.scalar);
        swept_.set(key.scalar, set != nullptr ? Value::List{*set} : values);
    }
}

Variables VariableTable::define(const Variables& given, Context& context) const
{
    Variables variables;
    const auto add = [&](const Yaml& key, const Yaml* node) {
        const std::string& name = key.scalar;
        context.check_new_name(key, "a variable");
        const std::size_t first = context.mark();
        Value value;
        if (is_swept(name))
            value = swept_.at(name).front();
        else
            value = overrides_.contains(name) ? overrides_.at(name) : read_variable(*node, context);

        std::set<std::string> sources = context.reads_since(first);
        if (sources.empty() && given.contains(name))
            value = given.at(name);
        context.set_sources(name, sources.empty() ? std::set{name} : std::move(sources));
        context.scope.set_constant(name, value);
        variables.set(name, std::move(value));
    };
    for (const auto& [key, node] : sweep_.entries)
        if (declared_.find(key.scalar) == nullptr)
            add(key, nullptr);
    for (const auto& [key, node] : declared_.entries)
        add(key, &node);
    return variables;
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
    for (const auto& [key, node] : sweep_.entries) {
        if (declared_.find(key.scalar) != nullptr || read.contains(key.scalar))
            continue;
        if (const std::string suggestion = did_you_mean(key.scalar, keys_of(declared_)); !suggestion.empty())
            key.fail(fmt::format("there is no variable '{}' to sweep{}", key.scalar, suggestion));
    }
}

}  // namespace hone::detail
