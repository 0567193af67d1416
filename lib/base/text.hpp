#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

/// "; did you mean 'block'?" if one of `known` is close to `name`, else nothing.
[[nodiscard]] std::string did_you_mean(std::string_view name, std::span<const std::string> known);

[[nodiscard]] std::string join(std::span<const std::string> parts, std::string_view separator);

/// Keeps empty parts.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);

[[nodiscard]] std::string_view trim(std::string_view text);

[[nodiscard]] std::string to_lower(std::string_view text);

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

/// Whether a name in C may hold it.
[[nodiscard]] inline bool is_word_letter(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_';
}

/// Whether C would accept it as a name.
[[nodiscard]] bool is_identifier(std::string_view text);

/// "48 KiB", "1.5 GiB".
[[nodiscard]] std::string format_bytes(double bytes);

/// "12.3 us", "2.91 ms", "4.20 s", "3 min 05 s".
[[nodiscard]] std::string format_duration(double milliseconds);

}  // namespace hone::detail
