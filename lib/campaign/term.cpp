#include "campaign/term.hpp"

#include <algorithm>
#include <cstdint>
#include <iconv.h>

#include <fmt/format.h>

#include "base/text.hpp"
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

WrittenText::WrittenText(std::string file_name, std::string content)
    : file(std::move(file_name)), text(std::move(content)), line_starts{0}
{
    for (std::size_t i = 0; i + 1 < text.size(); ++i)
        if (text[i] == '\n')
            line_starts.push_back(i + 1);
}

Location WrittenText::locate(std::size_t position, std::size_t length) const
{
    if (line_starts.empty())
        return {file, 0, static_cast<int>(position + 1), static_cast<int>(length), text};
    const auto next = std::ranges::upper_bound(line_starts, position);
    const std::size_t start = *(next - 1);
    // Every expression keeps its location, so those of one endless line must not each hold all of it.
    constexpr std::size_t longest_shown = 2000;
    const std::size_t size = (next == line_starts.end() ? text.size() : *next) - start;
    std::string line = size > longest_shown ? "" : text.substr(start, size);
    std::erase(line, '\n');
    std::ranges::replace(line, '\t', ' ');
    return {.file = file,
            .line = static_cast<int>(next - line_starts.begin()),
            .column = static_cast<int>(std::min(position - start, size) + 1),
            .length = static_cast<int>(length),
            .line_text = std::move(line)};
}

Location Text::location() const
{
    return document && trim(text).empty() ? document->locate(position, 1) : locate(0, text.size());
}

Location Text::locate(std::size_t offset, std::size_t length) const
{
    if (!document)
        return {};
    // YAML changes only blanks and escapes, so the other characters appear in the file in the same order.
    const std::string& source = document->text;
    std::size_t at = position;
    if (!is_plain && !document->line_starts.empty() && at < source.size())
        at = source[at] == '|' || source[at] == '>' ? std::min(source.find('\n', at), source.size()) : at + 1;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == ' ' || text[i] == '\t' || text[i] == '\n')
            continue;
        const std::size_t found = source.find(text[i], at);
        if (found == std::string::npos)
            return document->locate(position, 1);
        if (i >= offset)
            return document->locate(found, length);
        at = found + 1;
    }
    return document->locate(at, 1);
}

void Text::fail(std::string_view message) const
{
    fail_at(location(), message);
}

std::size_t Text::choice(std::string_view what, const std::vector<std::string>& words) const
{
    const auto found = std::ranges::find(words, text);
    if (found == words.end())
        fail(fmt::format("unknown {} '{}'{}", what, text, suggest_or_list(text, words)));
    return found - words.begin();
}

Text snippet(std::string part, const std::string& text)
{
    auto document = std::make_shared<WrittenText>(std::move(part), text);
    if (document->line_starts.size() == 1)
        document->line_starts.clear();
    return {.text = text, .document = std::move(document)};
}

std::string suggest_or_list(std::string_view word, const std::vector<std::string>& words)
{
    const std::string suggestion = did_you_mean(word, words);
    return suggestion.empty() ? "; the choices are " + join(words, ", ") : suggestion;
}

std::string describe_ignored(Location where, std::string_view what, std::string_view reason)
{
    where.line_text.clear();
    return describe(where, fmt::format("{} is ignored: {}", what, reason));
}

}  // namespace hone::detail
