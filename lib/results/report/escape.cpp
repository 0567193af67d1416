#include "results/report/escape.hpp"

#include <array>
#include <bit>

#include <fmt/format.h>

namespace hone::detail {
namespace {

/// The bytes of the character at the start of `text`, or 0 if XML allows no such character.
std::size_t character_size(std::string_view text)
{
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80)
        return lead >= ' ' || lead == '\t' || lead == '\n' || lead == '\r' ? 1 : 0;
    const auto size = static_cast<std::size_t>(std::countl_one(lead));
    if (size < 2 || size > 4 || size > text.size())
        return 0;
    char32_t code = lead & (0x7fU >> size);
    for (const char byte : text.substr(1, size - 1)) {
        if ((byte & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (byte & 0x3f);
    }
    constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least.at(size) || code > 0x10ffff || is_surrogate || code == 0xfffe || code == 0xffff
               ? 0
               : size;
}

std::string replaced(std::string_view text, char letter, std::string_view with)
{
    std::string result;
    for (const char& c : text)
        result += c == letter ? with : std::string_view(&c, 1);
    return result;
}

}  // namespace

std::string clean_text(std::string_view text)
{
    std::string clean;
    while (!text.empty()) {
        const std::size_t size = character_size(text);
        clean += size == 0 ? "\xef\xbf\xbd" : text.substr(0, size);
        text.remove_prefix(size == 0 ? 1 : size);
    }
    return clean;
}

std::string escape_markup(std::string_view text)
{
    std::string escaped;
    for (const char c : clean_text(text)) {
        // A parser turns white space in an attribute into spaces, unless it is escaped.
        if (std::string_view("<>&\"'\t\n\r").find(c) != std::string_view::npos)
            escaped += fmt::format("&#{};", static_cast<int>(c));
        else
            escaped += c;
    }
    return escaped;
}

std::string csv_text(std::string_view text)
{
    std::string field = clean_text(text);
    if (!field.empty() && field.find_first_of("=+-@\t\r\n") <= field.find_first_not_of(' ') &&
        field.find_first_not_of(' ') != std::string::npos)
        field.insert(0, "'");
    if (field.find_first_of(",;\"\t\r\n") == std::string::npos)
        return field;
    return '"' + replaced(field, '"', "\"\"") + '"';
}

std::string c_string(std::string_view text)
{
    std::string literal = "\"";
    for (const unsigned char byte : text) {
        // '?' could begin a trigraph.
        if (byte == '"' || byte == '\\' || byte == '?')
            literal += '\\';
        literal += byte == '\n'               ? "\\n"
                   : byte < ' ' || byte > '~' ? fmt::format("\\{:03o}", byte)
                                              : std::string(1, static_cast<char>(byte));
    }
    return literal + '"';
}

std::string shell_word(std::string_view text)
{
    constexpr std::string_view plain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:";
    if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos)
        return std::string(text);
    return '\'' + replaced(text, '\'', "'\\''") + '\'';
}

}  // namespace hone::detail
