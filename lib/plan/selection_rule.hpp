#pragma once

#include "space/expr/expression.hpp"

namespace hone::detail {

/// Picks among a few configurations, at sizes that were not tuned.
struct SelectionRule {
    std::vector<Configuration> configs;
    std::string expression;  ///< of the variables; it gives a list of indices into `configs`, the best first

    /// Throws InputError if it is no expression.
    [[nodiscard]] Expression bind() const;

    /// `bound` is what `bind` gave. Empty if the rule says nothing of these variables, as when one is
    /// missing.
    [[nodiscard]] std::vector<std::size_t> ranking(const Expression& bound, const Variables& variables) const;
};

}  // namespace hone::detail
