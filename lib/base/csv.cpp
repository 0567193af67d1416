#include "base/csv.hpp"

#include "base/location.hpp"
#include "base/text.hpp"

namespace hone::detail {

std::vector<CsvRow> parse_csv(std::string_view text, const std::string& file)
{
    std::vector<CsvRow> rows;
    std::string separators = ",;\t";
    int number = 0;
    for (const std::string& line : split(text, '\n')) {
        ++number;
        // Excel reads and writes "sep=;" as a first line.
        if (trim(line).starts_with('#') || (rows.empty() && line.starts_with("sep=")))
            continue;
        CsvRow row{number, {""}};
        bool is_quoted = false;
        for (std::size_t at = 0; at < line.size(); ++at) {
            if (line[at] == '"' && (!is_quoted || line[at + 1] != '"')) {
                is_quoted = !is_quoted;
            } else if (!is_quoted && contains(separators, {&line[at], 1})) {
                separators = line[at];
                row.cells.emplace_back();
            } else {
                row.cells.back() += line[at];
                at += line[at] == '"' ? 1 : 0;
            }
        }
        if (is_quoted)
            fail_at({.file = file, .line = number, .column = 1}, "a quote on this line is not closed");
        for (std::string& cell : row.cells)
            cell = trim(cell);
        while (!row.cells.empty() && row.cells.back().empty())
            row.cells.pop_back();
        if (!row.cells.empty())
            rows.push_back(std::move(row));
    }
    return rows;
}

}  // namespace hone::detail
