#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

struct CsvRow {
    int line = 0;
    std::vector<std::string> cells;  ///< without the blanks around each, and without empty ones at the end
};

/// Cells are separated by the first comma, semicolon or tab of the first row, and may be in double quotes.
/// Empty rows and comments, which start with #, are left out. Throws InputError, naming `file`, on a quote
/// that is not closed.
[[nodiscard]] std::vector<CsvRow> parse_csv(std::string_view text, const std::string& file);

}  // namespace hone::detail
