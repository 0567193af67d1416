#include "campaign/yaml/encoding.hpp"

#include <cstdint>

namespace hone::detail {
namespace {

void append_utf8(std::string& text, std::uint32_t code)
{
    const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    const std::uint32_t lead = tail == 0 ? 0 : 0xff80U >> tail;
    text += static_cast<char>(lead | code >> 6 * tail);
    for (int left = tail - 1; left >= 0; --left)
        text += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool is_big_endian)
{
    const auto unit = [&](std::size_t at) -> std::uint32_t {
        const auto first = static_cast<unsigned char>(bytes[at]);
        const auto second = static_cast<unsigned char>(bytes[at + 1]);
        return is_big_endian ? first << 8 | second : second << 8 | first;
    };
    std::string text;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        std::uint32_t code = unit(at);
        if (code >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
            at += 2;
            code = 0x10000 + ((code & 1023) << 10 | (unit(at) & 1023));
        }
        append_utf8(text, code);
    }
    return text;
}

}  // namespace

std::string decode_text(std::string_view bytes)
{
    std::string converted;
    // Without a mark, UTF-16 shows in the zero half of the first character.
    const bool is_big = bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0);
    if (is_big || bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[1] == 0)) {
        converted = from_utf16(bytes, is_big);
        bytes = converted;
    }
    while (bytes.starts_with("\xef\xbb\xbf"))
        bytes.remove_prefix(3);

    std::string text;
    text.reserve(bytes.size());
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (bytes[i] != '\r')
            text += bytes[i];
        else if (!bytes.substr(i + 1).starts_with('\n'))
            text += '\n';
    }
    return text;
}

}  // namespace hone::detail
