#include "base/csv.hpp"

#include "base/location.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

/// A spreadsheet's errors start alike, and a row that begins with one must not vanish.
bool is_comment(std::string_view line)
{
    const std::string_view first = line.substr(0, line.find_first_of(",;\t"));
    const bool is_error =
        first == "#N/A" || (!contains(first, " ") && (first.ends_with('!') || first.ends_with('?')));
    return line.starts_with('#') && !is_error;
}

}  // namespace

std::vector<CsvRow> parse_csv(std::string_view text, const std::string& file)
{
    std::vector<CsvRow> rows;
    std::string separators = ",;\t";
    int number = 0;
    for (const std::string& line : split(text, '\n')) {
        ++number;
        // Excel reads and writes "sep=;" as a first line.
        if (is_comment(trim(line)) || (rows.empty() && line.starts_with("sep=")))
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
