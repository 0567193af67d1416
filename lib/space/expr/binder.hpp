#pragma once

#include <optional>

#include "space/expr/expression.hpp"
#include "space/expr/machine.hpp"

namespace hone::detail {

/// `pi`, `math.pi` and the like.
[[nodiscard]] std::optional<double> builtin_constant(std::string_view name);

/// Throws the error for a name that is not among `known`.
[[noreturn]] void fail_unknown_name(const Node& name, const std::vector<std::string>& known,
                                    std::string_view context);

/// Resolves names, gives each slot, array and loop variable a register, and folds constants.
[[nodiscard]] NodePtr bind_tree(const Node& root, const Scope& scope, std::string_view context);

/// Folds each part of a bound tree that reads these arrays and no slot.
[[nodiscard]] NodePtr fold_arrays(const Node& root, const Named<Array>& arrays, const Allowance& allowance);

}  // namespace hone::detail
