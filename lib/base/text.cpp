#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include <fmt/ranges.h>

namespace hone::detail {
namespace {

/// Edits between two words, where swapping two neighbours is one edit.
std::size_t edit_distance(std::string_view from, std::string_view to)
{
    std::vector<std::size_t> before(to.size() + 1), previous(to.size() + 1), row(to.size() + 1);
    for (std::size_t j = 0; j <= to.size(); ++j)
        row[j] = j;
    for (std::size_t i = 1; i <= from.size(); ++i) {
        before.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                row[j] = std::min(row[j], before[j - 2] + 1);
        }
    }
    return row[to.size()];
}

}  // namespace

std::string did_you_mean(std::string_view name, std::span<const std::string> known)
{
    const std::string wanted = to_lower(name);
    const std::string* nearest = nullptr;
    std::size_t limit = name.size() / 3 + 2;
    for (const std::string& candidate : known) {
        const std::string lower = to_lower(candidate);
        const bool is_start = wanted.size() >= 3 && lower.starts_with(wanted);
        const std::size_t distance = std::min(edit_distance(wanted, lower), is_start ? 2 : limit);
        if (distance < limit && distance < std::max(wanted.size(), lower.size())) {
            limit = distance;
            nearest = &candidate;
        }
    }
    return nearest != nullptr ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

std::string join(std::span<const std::string> parts, std::string_view separator)
{
    return fmt::format("{}", fmt::join(parts, separator));
}

std::vector<std::string> split(std::string_view text, char separator)
{
    std::vector<std::string> parts;
    for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
        end = text.find(separator);
        parts.emplace_back(text.substr(0, end));
    }
    return parts;
}

std::string_view trim(std::string_view text)
{
    constexpr std::string_view blanks{" \t\r\n\0", 5};
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string to_lower(std::string_view text)
{
    std::string lower(text);
    for (char& letter : lower)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return lower;
}

bool is_identifier(std::string_view text)
{
    return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
           std::ranges::all_of(text, is_word_letter);
}

std::string format_bytes(double bytes)
{
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); ++unit)
        bytes /= 1024;
    return fmt::format("{:.4g} {}", bytes, units[unit]);
}

std::string format_duration(double milliseconds)
{
    const auto three_digits = [](double value, std::string_view unit) {
        return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
    };
    if (std::isnan(milliseconds))
        return "no time";
    if (milliseconds < 0.9995)
        return three_digits(milliseconds * 1000, "us");
    if (milliseconds < 999.5)
        return three_digits(milliseconds, "ms");
    if (milliseconds < 99950)
        return three_digits(milliseconds / 1000, "s");
    const long long seconds = std::llround(std::min(milliseconds / 1000, 1e15));
    if (seconds < 3600)
        return fmt::format("{} min {:02} s", seconds / 60, seconds % 60);
    return fmt::format("{} h {:02} min", seconds / 3600, seconds / 60 % 60);
}

}  // namespace hone::detail
