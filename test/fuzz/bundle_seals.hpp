#pragma once

#include <algorithm>
#include <string>

#include "base/hash.hpp"
#include "base/text.hpp"

// No mutation of a bundle would keep its digest true, nor often the length of a part, so these write them
// anew.

namespace hone::detail {

/// What the reader takes the digest of: all after the first line, without the newlines and zeros at the end.
inline std::string bundle_body(std::string_view bytes)
{
    std::string text = decode_text(bytes);
    text.erase(text.find_last_not_of(std::string_view("\n\0", 2)) + 1);
    const std::size_t first_end = text.find('\n');
    return first_end == std::string::npos ? "" : text.substr(first_end + 1);
}

inline std::string with_true_digest(const std::string& body)
{
    return "hone-bundle 1 " + digest(body) + "\n" + body + "\n";
}

/// A part ends where a line starts as a heading does.
inline std::string with_true_lengths(std::string_view body)
{
    std::string mended;
    while (!body.empty()) {
        const std::string_view part = body.substr(0, body.find("\n{\"part\""));
        const std::string_view heading = part.substr(0, part.find('\n'));
        const std::string_view content = part.substr(std::min(heading.size() + 1, part.size()));
        mended.append(heading.substr(0, heading.rfind(",\"bytes\":")));
        mended.append(",\"bytes\":" + std::to_string(content.size()) + "}\n").append(content).append("\n");
        body.remove_prefix(std::min(part.size() + 1, body.size()));
    }
    mended.erase(mended.find_last_not_of('\n') + 1);
    return mended;
}

}  // namespace hone::detail
