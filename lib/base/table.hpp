#pragma once

#include <string>
#include <vector>

namespace hone::detail {

/// Rows of text as aligned columns, each line indented and ended. The first row is the header. A column is
/// aligned to the right if most of its cells start with a digit or a sign.
[[nodiscard]] std::string format_table(const std::vector<std::vector<std::string>>& rows, int indent = 2);

/// A measured number to four significant digits, without an exponent unless it is extreme.
[[nodiscard]] std::string format_number(double value);

/// Replaces control characters, so that a name or a log cannot steer the terminal. Keeps newlines and tabs.
[[nodiscard]] std::string printable(std::string text);

}  // namespace hone::detail
