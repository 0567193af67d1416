#include "campaign/source/source_file.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

std::string find_guard(const std::vector<CLine>& lines)
{
    std::vector<const CLine*> code;
    for (const CLine& line : lines)
        if (!trim(line.code).empty() && !is_pragma_once(line))
            code.push_back(&line);
    if (code.size() < 3 || code[0]->directive != "ifndef" || code[1]->directive != "define" ||
        code[0]->operand != code[1]->operand)
        return "";
    int depth = 0;
    for (const CLine* line : code) {
        depth += line->opens_condition() ? 1 : line->directive == "endif" ? -1 : 0;
        if (depth == 0 || (depth == 1 && line->directive.starts_with("el")))
            return depth == 0 && line == code.back() ? code[0]->operand : "";
    }
    return "";
}

/// Where the first thing from `at` on stands that is neither blank nor a comment.
std::size_t start_of_code(std::string_view text, std::size_t at)
{
    while ((at = text.find_first_not_of(" \t\n", at)) != std::string_view::npos) {
        const std::string_view start = text.substr(at, 2);
        if (start != "//" && start != "/*")
            return at;
        const std::string_view end = start == "//" ? "\n" : "*/";
        at = std::min(text.find(end, at + 2), text.size()) + end.size();
    }
    return text.size();
}

/// CLBlast wraps each kernel in R"( and )", so that C++ can include it. A long one has several such strings.
void blank_raw_string_marks(SourceFile& file)
{
    std::string& text = file.text;
    for (std::size_t at = start_of_code(text, 0); text.compare(at, 2, "R\"") == 0;
         at = start_of_code(text, at)) {
        const std::size_t open = std::min(text.find_first_of("(\n", at), text.size());
        const std::string closer = ")" + text.substr(at + 2, open - at - 2) + "\"";
        const std::size_t close = text.find(closer, open);
        if (close == std::string::npos || text[open] != '(')
            fail_at(file.locate({.written = std::string_view(text).substr(at, 2)}),
                    "this C++ raw string is not closed");
        const std::size_t closer_size = closer.size() + (text[close + closer.size()] == ';' ? 1 : 0);
        std::fill_n(&text[at], open + 1 - at, ' ');
        std::fill_n(&text[close], closer_size, ' ');
        at = close;
    }
}

}  // namespace

void SourceFile::scan()
{
    blank_raw_string_marks(*this);
    lines = split_c_lines(text);
    guard = find_guard(lines);
    is_once = std::ranges::any_of(lines, is_pragma_once);
}

Location SourceFile::locate(const CLine& line) const
{
    const std::string_view shown = trim(line.written);
    const std::size_t offset = shown.data() - text.data();
    return inline_code != nullptr ? inline_code->locate(offset, shown.size())
                                  : WrittenText(path.string(), text).locate(offset, shown.size());
}

std::string SourceFile::line_mark(int number) const
{
    if (inline_code != nullptr) {
        const std::string_view code = inline_code->text;
        const auto blank_lines = std::ranges::count(code.substr(0, code.find_first_not_of(" \t\n")), '\n');
        number += inline_code->location().line - 1 - static_cast<int>(blank_lines);
    }
    std::string name = label;
    std::ranges::replace_if(name, [](char letter) { return contains("\"\\\n", {&letter, 1}); }, '_');
    return fmt::format("#line {} \"{}\"\n", std::max(number, 1), name);
}

bool is_pragma_once(const CLine& line)
{
    return line.directive == "pragma" && line.operand == "once";
}

void require_file(const fs::path& path, const Location& where)
{
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (fs::is_regular_file(status))
        return;
    if (fs::exists(status))
        fail_at(where, fmt::format("{} is not a plain file", path.string()));

    std::vector<std::string> neighbours;
    std::error_code ignored;
    for (fs::directory_iterator entry(path.has_parent_path() ? path.parent_path() : ".", ignored);
         entry != fs::directory_iterator() && neighbours.size() < 1000; entry.increment(ignored))
        neighbours.push_back(entry->path().filename().string());
    std::ranges::sort(neighbours);
    fail_at(where, fmt::format("cannot read {}: {}{}", path.string(), error.message(),
                               did_you_mean(path.filename().string().substr(0, 255), neighbours)));
}

std::string read_named_file(const fs::path& path, const Location& where, std::uint64_t max_bytes)
{
    require_file(path, where);
    if (std::error_code ignored; fs::file_size(path, ignored) > max_bytes)
        fail_at(where, fmt::format("{} is larger than {}", path.string(),
                                   format_bytes(static_cast<double>(max_bytes))));
    try {
        return read_file(path);
    } catch (const InputError& error) {
        fail_at(where, error.what());
    }
}

}  // namespace hone::detail
