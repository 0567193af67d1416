#pragma once

#include "campaign/context.hpp"

namespace hone::detail {

struct LiteralRules {
    bool name_is_variable = true;      ///< a lone name without quotes, if there is such a variable
    bool exponent_is_integer = false;  ///< 1e6, which people write for a size
};

/// Reads a value that may be text: a number, true or false, a list of such values, an expression over the
/// names in scope, or else text.
[[nodiscard]] Value read_literal(const Term& node, Context& context, std::string_view what,
                                 const LiteralRules& rules = {});

/// The values of a parameter or a sweep: a list, or an expression that gives one. None may repeat.
[[nodiscard]] Value::List read_choices(const Term& node, Context& context, std::string_view what,
                                       LiteralRules rules);

}  // namespace hone::detail
