#include "base/location.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "hone/error.hpp"

namespace hone::detail {

std::string describe(const Location& where, std::string_view message)
{
    std::string text;
    if (!where.file.empty() && where.line > 0)
        text = fmt::format("{}:{}:{}: ", where.file, where.line, where.column);
    else if (!where.file.empty())
        text = where.file + ": ";
    text += message;
    if (where.line_text.empty() || where.column < 1)
        return text;

    // A generated file can be one endless line: show only the part around the place.
    constexpr std::size_t context = 100;
    const auto place = std::min<std::size_t>(where.column - 1, where.line_text.size());
    const std::size_t first = place > context ? place - context : 0;
    const std::string shown = where.line_text.substr(first, 2 * context);
    const std::size_t indent = place - first;
    const auto length = std::min<std::size_t>(std::max(where.length, 1), shown.size() - indent);
    return fmt::format("{}\n{}\n{}^{}", text, shown, std::string(indent, ' '),
                       std::string(length > 0 ? length - 1 : 0, '~'));
}

void fail_at(const Location& where, std::string_view message)
{
    throw InputError(describe(where, message));
}

}  // namespace hone::detail
