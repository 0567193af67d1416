#include "space/expr/expression_list.hpp"

#include <cmath>

#include <fmt/format.h>

namespace hone::detail {

std::vector<std::pair<Value, const Expression*>> ExpressionList::evaluate(const Configuration& values) const
{
    std::vector<std::pair<Value, const Expression*>> results;
    for (const Expression& item : items) {
        Value value = item.evaluate(values);
        if (!value.is_list()) {
            results.emplace_back(std::move(value), &item);
            continue;
        }
        for (const Value& part : value.as_list())
            results.emplace_back(part, &item);
    }
    return results;
}

Shape ExpressionList::sizes(const Configuration& values, std::string_view what, SizeRule rule) const
{
    Shape sides;
    for (const auto& [value, origin] : evaluate(values))
        sides.push_back(size_from(value, *origin, what, rule, values));
    if (sides.empty())
        fail_at(location, fmt::format("{} is empty", what));
    if (rule != SizeRule::offset)
        (void)located(location, what, [&] { return element_count(sides); });
    return sides;
}

std::string ExpressionList::canonical() const
{
    std::string text;
    for (const Expression& item : items)
        text.append(&item == items.data() ? "" : ";").append(item.canonical());
    return "[" + text + "]";
}

double number_from(const Value& value, const Expression& origin, std::string_view what)
{
    if (!value.is_number())
        fail_at(origin.location(), fmt::format("{} must be a number, not '{}'", what, value.to_string()));
    return value.as_float();
}

std::uint64_t size_from(const Value& value, const Expression& origin, std::string_view what, SizeRule rule,
                        const Configuration& values)
{
    const double size = number_from(value, origin, what);
    const bool is_enough = rule == SizeRule::offset ? size >= 0 : size > 0;
    if (!is_enough || size > 0x1p56 || (size != std::ceil(size) && rule != SizeRule::rounds_up))
        fail_at(origin.location(),
                fmt::format("{} must be {}, and this gives {}{}", what,
                            size > 0x1p56              ? "at most 2^56"
                            : is_enough                ? "a whole number"
                            : rule == SizeRule::offset ? "at least 0"
                                                       : "at least 1",
                            value.to_string(),
                            origin.is_constant() || values.empty() ? "" : " with " + to_string(values)));
    return value.is_int() ? value.as_int() : static_cast<std::int64_t>(std::ceil(size));
}

}  // namespace hone::detail
