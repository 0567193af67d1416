#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

/// Splits a compiler's options at those of `blanks` that are outside double quotes. The words keep their
/// quotes, and none is empty.
[[nodiscard]] std::vector<std::string> option_words(std::string_view options, std::string_view blanks);

}  // namespace hone::detail
