#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "space/expr/expression.hpp"

namespace hone::detail {

/// What a number must be to count as a size.
enum class SizeRule : std::uint8_t {
    whole,      ///< from 1 up
    rounds_up,  ///< the same, but fractions pass
    offset,     ///< whole, from 0 up
};

/// One expression or a list of them. An item whose value is a list counts as that list's items.
struct ExpressionList {
    std::vector<Expression> items;
    Location location;

    /// Each value, with the expression that gave it.
    [[nodiscard]] std::vector<std::pair<Value, const Expression*>>
    evaluate(const Configuration& values) const;
    [[nodiscard]] Shape sizes(const Configuration& values, std::string_view what,
                              SizeRule rule = SizeRule::whole) const;
    [[nodiscard]] std::string canonical() const;
};

/// These give `value` as a number or a size, or fail at the expression that gave it with `values`.
[[nodiscard]] double number_from(const Value& value, const Expression& origin, std::string_view what);
[[nodiscard]] std::uint64_t size_from(const Value& value, const Expression& origin, std::string_view what,
                                      SizeRule rule, const Configuration& values = {});

}  // namespace hone::detail
