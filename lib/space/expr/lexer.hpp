#pragma once

#include <string_view>

#include "space/expr/node.hpp"

namespace hone::detail {

struct Token {
    enum class Kind : std::uint8_t { literal, name, symbol, end };

    Kind kind = Kind::end;
    std::string_view text;  ///< keywords are symbols, and `&&` and `||` are given as `and` and `or`
    Value value;            ///< a literal's
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// The first token at or after `offset`.
[[nodiscard]] Token read_token(const std::shared_ptr<const FormulaText>& source, std::size_t offset);

}  // namespace hone::detail
