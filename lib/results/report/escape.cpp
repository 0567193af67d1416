#include "results/report/escape.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace hone::detail {

std::string clean_text(std::string_view text)
{
    constexpr std::string_view replacement = "\ufffd";
    std::string clean;
    for (const char& c : valid_utf8(text)) {
        const bool is_control = static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r';
        clean += is_control ? replacement : std::string_view(&c, 1);
        if (clean.ends_with("\xef\xbf\xbe") || clean.ends_with("\xef\xbf\xbf"))
            clean.back() = replacement.back();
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
    return '"' + join(split(field, '"'), "\"\"") + '"';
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
    return '\'' + join(split(text, '\''), "'\\''") + '\'';
}

}  // namespace hone::detail
