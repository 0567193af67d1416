#include "campaign/yaml/encoding.hpp"

#include <cstdint>

#include <iconv.h>

#include "hone/error.hpp"

namespace hone::detail {
namespace {

std::string as_utf8(std::string bytes, const char* encoding)
{
    iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        throw MachineError(std::string("this system cannot read ") + encoding + "; save the file as UTF-8");
    std::string text(2 * bytes.size(), '\0');
    char *in = bytes.data(), *out = text.data();
    std::size_t in_left = bytes.size(), out_left = text.size();
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    return text.erase(text.size() - out_left);
}

}  // namespace

std::string decode_text(std::string_view bytes)
{
    std::string converted;
    // Without a mark, UTF-16 shows in the zero half of the first character.
    const bool is_big = bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0);
    if (is_big || bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[1] == 0)) {
        converted = as_utf8(std::string(bytes), is_big ? "UTF-16BE" : "UTF-16LE");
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
