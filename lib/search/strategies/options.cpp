#include "search/strategies/options.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

bool is_quantity(const Value& value)
{
    return value.is_int() || value.is_float();
}

}  // namespace

const Value* StrategyOptions::read(const std::string& name)
{
    known_.push_back(name);
    return settings_->options.find(name);
}

void StrategyOptions::refuse(const std::string& name, std::string_view expected,
                             std::string_view advice) const
{
    throw InputError(fmt::format("option '{}' of strategy '{}' must be {}, not '{}'{}", name,
                                 settings_->strategy, expected, settings_->options.at(name).to_string(),
                                 advice));
}

std::optional<std::uint64_t> StrategyOptions::count(const std::string& name, std::uint64_t least)
{
    const Value* value = read(name);
    if (value == nullptr)
        return std::nullopt;
    const double number = is_quantity(*value) ? value->as_float() : -1;
    if (number < static_cast<double>(least) || number > 0x1p63 || number != std::floor(number))
        refuse(name, fmt::format("a whole number of at least {}", least));
    return static_cast<std::uint64_t>(number);
}

std::optional<double> StrategyOptions::number(const std::string& name, const OptionRange& range)
{
    const Value* value = read(name);
    if (value == nullptr)
        return std::nullopt;
    const double number = is_quantity(*value) ? value->as_float() : std::nan("");
    if (std::isnan(number) || number < range.least || number > range.most ||
        (range.excludes_min && number == range.least))
        refuse(name, fmt::format("a number {} {} and at most {}",
                                 range.excludes_min ? "above" : "of at least", range.least, range.most));
    return number;
}

std::optional<bool> StrategyOptions::flag(const std::string& name)
{
    const Value* value = read(name);
    if (value == nullptr)
        return std::nullopt;
    if (*value != Value(true) && *value != Value(false))
        refuse(name, "true or false");
    return value->as_bool();
}

std::optional<std::string> StrategyOptions::choice(const std::string& name,
                                                   const std::vector<std::string>& choices)
{
    const Value* value = read(name);
    if (value == nullptr)
        return std::nullopt;
    for (const std::string& candidate : choices)
        if (to_lower(candidate) == to_lower(value->to_string()))
            return candidate;
    refuse(name, "one of " + join(choices, ", "), did_you_mean(value->to_string(), choices));
}

void StrategyOptions::accept_constraint_aware()
{
    if (!flag("constraint_aware").value_or(true))
        refuse("constraint_aware", "true", ": a search never leaves the constraints");
}

void StrategyOptions::refuse_unread() const
{
    for (const auto& [name, value] : settings_->options) {
        if (std::ranges::find(known_, name) != known_.end())
            continue;
        std::string advice = did_you_mean(name, known_);
        if (name == "time_limit")
            advice = "; set search.time_limit_seconds or --time-limit instead";
        else if (advice.empty())
            advice = "; it takes " + join(known_, ", ");
        throw InputError(
            fmt::format("strategy '{}' has no option '{}'{}", settings_->strategy, name, advice));
    }
}

}  // namespace hone::detail
