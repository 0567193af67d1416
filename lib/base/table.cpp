#include "base/table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace hone::detail {
namespace {

/// Counts characters, not the bytes of UTF-8.
std::size_t shown_width(const std::string& text)
{
    return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string format_table(const std::vector<std::vector<std::string>>& rows, int indent)
{
    std::vector<std::size_t> widths;
    std::vector<int> numeric_lead;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        numeric_lead.resize(widths.size());
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], shown_width(row[column]));
            if (&row != &rows.front() && !row[column].empty())
                numeric_lead[column] += row[column].find_first_of("0123456789+-") == 0 ? 1 : -1;
        }
    }
    std::string text;
    for (const auto& row : rows) {
        std::string line(indent, ' ');
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - shown_width(row[column]), ' ');
            line += (numeric_lead[column] > 0 ? padding + row[column] : row[column] + padding) + "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text += printable(line) + '\n';
    }
    return text;
}

std::string format_number(double value)
{
    const double size = std::abs(value);
    return size >= 1000 && size < 1e9 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

std::string printable(std::string text)
{
    const auto is_control = [](char letter) {
        return (letter >= 0 && letter < ' ' && letter != '\n' && letter != '\t') || letter == 0x7f;
    };
    std::replace_if(text.begin(), text.end(), is_control, '?');
    return text;
}

}  // namespace hone::detail
