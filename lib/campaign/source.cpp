#include "campaign/source.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/kernel_files.hpp"
#include "base/text.hpp"
#include "campaign/encoding.hpp"
#include "os/file.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_source_bytes = 16 << 20;
constexpr std::size_t max_include_depth = 64;
constexpr int max_includes = 10000;

bool opens_condition(const CLine& line)
{
    return line.directive == "if" || line.directive == "ifdef" || line.directive == "ifndef";
}

bool is_pragma_once(const CLine& line)
{
    return line.directive == "pragma" && line.operand == "once";
}

/// The macro of an #ifndef, #define and #endif around the whole file, or nothing.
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
        depth += opens_condition(*line) ? 1 : line->directive == "endif" ? -1 : 0;
        if (depth == 0 || (depth == 1 && line->directive.starts_with("el")))
            return depth == 0 && line == code.back() ? code[0]->operand : "";
    }
    return "";
}

/// A file, or the code inside a campaign.
struct SourceFile {
    fs::path path;
    std::string label;  ///< relative to the campaign, so that nothing depends on where that is
    std::string text;
    const Yaml* inline_code = nullptr;
    std::vector<CLine> lines;
    std::string guard;
    bool is_once = false;
    int number = 0;
    int open_count = 0;
    /// The branches of #if that held its last expansion.
    std::optional<std::vector<int>> expanded_under;

    void scan()
    {
        lines = split_c_lines(text);
        guard = find_guard(lines);
        is_once = std::ranges::any_of(lines, is_pragma_once);
    }

    [[nodiscard]] Location locate(const CLine& line) const
    {
        const std::string_view shown = trim(line.written);
        const std::size_t offset = shown.data() - text.data();
        return inline_code != nullptr ? inline_code->locate(offset, shown.size())
                                      : YamlText(path.string(), text).locate(offset, shown.size());
    }
};

/// It evaluates no condition: every branch is expanded, and the compiler chooses among them.
class SourceExpander {
public:
    SourceExpander(const SourceRequest& request, const std::vector<Parameter>& parameters)
        : request_(request), parameters_(parameters)
    {
    }

    Source run()
    {
        for (const Yaml& part : request_.parts) {
            if (!request_.is_inline) {
                expand(load(request_.folder / part.scalar, part.scalar, part.location()));
                continue;
            }
            SourceFile code{.path = request_.folder / "code",
                            .label = fs::path(part.document->file).filename().string(),
                            .text = part.scalar,
                            .inline_code = &part};
            code.scan();
            expand(code);
        }
        source_.digest = digest(content_);
        source_.text = std::make_shared<const std::string>(std::move(text_));
        return std::move(source_);
    }

private:
    SourceFile& load(const fs::path& path, const fs::path& label, const Location& where)
    {
        require_file(path, where);
        std::error_code ignored;
        const auto [found, is_new] = files_.try_emplace(fs::canonical(path, ignored));
        SourceFile& file = found->second;
        if (is_new) {
            file = {.path = path,
                    .label = label.lexically_normal().generic_string(),
                    .text = decode_text(read_named_file(path, where, max_source_bytes)),
                    .number = static_cast<int>(files_.size())};
            if (contains(file.text, {"\0", 1}))
                fail_at(where, fmt::format("{} is not a text file", path.string()));
            file.scan();
        }
        return file;
    }

    void emit(std::string_view lines)
    {
        // A last line may lack its newline, or even end in a backslash.
        const std::string_view end = lines.ends_with('\n') && !trim(lines).ends_with('\\') ? "" : "\n\n";
        text_.append(lines).append(end);
        content_.append(trim(lines)).append("\n");
    }

    void mark_line(const SourceFile& file, int number)
    {
        if (file.inline_code != nullptr) {
            const std::string_view text = file.text;
            const auto blank_lines =
                std::ranges::count(text.substr(0, text.find_first_not_of(" \t\n")), '\n');
            number += file.inline_code->location().line - 1 - static_cast<int>(blank_lines);
        }
        std::string label = file.label;
        std::ranges::replace_if(label, [](char letter) { return contains("\"\\\n", {&letter, 1}); }, '_');
        text_ += fmt::format("#line {} \"{}\"\n", std::max(number, 1), label);
    }

    /// Whether the file must have been read already, whichever branches the compiler takes.
    [[nodiscard]] bool is_redundant(const SourceFile& file) const
    {
        const bool is_guarded = file.is_once || (!file.guard.empty() && !undefined_.contains(file.guard));
        if (!is_guarded || !file.expanded_under)
            return false;
        return std::ranges::mismatch(*file.expanded_under, branches_).in1 == file.expanded_under->end();
    }

    void expand(SourceFile& file)
    {
        if (is_redundant(file))
            return;
        file.expanded_under = branches_;
        ++file.open_count;
        ++depth_;
        if (file.is_once)
            emit(fmt::format("#ifndef HONE_ONCE_{0}\n#define HONE_ONCE_{0}\n", file.number));
        mark_line(file, 1);
        expand_lines(file);
        if (file.is_once)
            emit("#endif\n");
        --depth_;
        --file.open_count;
    }

    void expand_lines(const SourceFile& file)
    {
        const std::size_t outer_branches = branches_.size();
        bool is_guard_next = !file.guard.empty();
        bool has_included = false;
        for (const CLine& line : file.lines) {
            if (line.directive == "include" || is_pragma_once(line)) {
                if (line.directive == "include")
                    include(file, line);
                mark_line(file, line.next_number);
                has_included = true;
                continue;
            }
            emit(line.written);
            source_.mentions.add(line.code);
            if (line.directive == "undef")
                undefined_.insert(line.operand);
            if (opens_condition(line) && !std::exchange(is_guard_next, false))
                branches_.push_back(++branch_count_);
            if (line.directive != "endif" && !line.directive.starts_with("el"))
                continue;
            if (branches_.size() > outer_branches) {
                branches_.pop_back();
                if (line.directive != "endif")
                    branches_.push_back(++branch_count_);
            }
            // The compiler ignores the #line directives of a branch that it skips.
            if (has_included)
                mark_line(file, line.next_number);
        }
        branches_.resize(outer_branches);
    }

    void include(const SourceFile& from, const CLine& line)
    {
        if (depth_ > max_include_depth || ++include_count_ > max_includes || text_.size() > max_source_bytes)
            fail_at(from.locate(line),
                    fmt::format("includes may nest {} deep, number {} and add up to {}", max_include_depth,
                                max_includes, format_bytes(max_source_bytes)));
        const std::string& operand = line.operand;
        if (operand.starts_with('"') || operand.starts_with('<')) {
            const std::size_t end = operand.find(operand[0] == '"' ? '"' : '>', 1);
            if (!include_file(from, line, operand.substr(1, end - 1)))
                leave_to_compiler(from, line,
                                  fmt::format("cannot find {} beside this file, beside the campaign or in a "
                                              "folder given with -I",
                                              operand));
        } else if (const auto found = std::ranges::find(parameters_, operand, &Parameter::name);
                   found != parameters_.end()) {
            include_each_value(from, line, *found);
        } else {
            leave_to_compiler(from, line, "#include needs a file's name in quotes, or a parameter's name");
        }
    }

    void include_each_value(const SourceFile& from, const CLine& line, const Parameter& parameter)
    {
        source_.file_parameters.push_back(parameter.name);
        for (std::size_t i = 0; i < parameter.values.size(); ++i) {
            std::string name = parameter.values[i].to_string();
            if (name.size() > 2 && (name[0] == '"' || name[0] == '<'))
                name = name.substr(1, name.size() - 2);
            emit(fmt::format("#if {} == {}\n", include_selector(parameter.name), i));
            branches_.push_back(++branch_count_);
            const bool is_found = include_file(from, line, name);
            branches_.pop_back();
            if (!is_found)
                leave_to_compiler(from, line,
                                  fmt::format("cannot find \"{}\", a value of {}", name, parameter.name));
            emit("#endif\n");
        }
    }

    bool include_file(const SourceFile& from, const CLine& line, const std::string& name)
    {
        std::vector<std::pair<fs::path, fs::path>> folders{
            {from.path.parent_path(), fs::path(from.label).parent_path()}, {request_.folder, ""}};
        for (const std::string& folder : request_.include_folders)
            folders.emplace_back(request_.folder / folder, folder);

        for (const auto& [folder, label] : folders) {
            if (std::error_code ignored; !fs::is_regular_file(folder / name, ignored))
                continue;
            SourceFile& file = load(folder / name, label / name, from.locate(line));
            // A guard of a form that is not recognised here stops the compiler in the second round.
            if (file.open_count < 2)
                expand(file);
            else if (branches_.empty())
                fail_at(from.locate(line), fmt::format("{} includes itself; give it #pragma once", name));
            else
                emit("#error \"a file includes itself; give it #pragma once\"\n");
            return true;
        }
        return !request_.has_system_headers && include_built_in(name);
    }

    bool include_built_in(const std::string& name)
    {
        if (name != "hone/compensated.cl")
            return false;
        const auto [found, is_new] = files_.try_emplace(name);
        SourceFile& file = found->second;
        if (is_new) {
            file = {.path = name, .label = name, .text = std::string(kernel_files().at("compensated.cl"))};
            file.scan();
        }
        expand(file);
        return true;
    }

    /// The branch may be one that no configuration takes.
    void leave_to_compiler(const SourceFile& from, const CLine& line, std::string_view cause)
    {
        if (branches_.empty() && !request_.has_system_headers)
            fail_at(from.locate(line), cause);
        mark_line(from, line.number);
        emit(line.written);
        source_.mentions.add(line.code);
    }

    const SourceRequest& request_;
    const std::vector<Parameter>& parameters_;
    std::map<fs::path, SourceFile> files_;
    std::vector<int> branches_;  ///< a number for each open branch of an #if, other than guards
    std::set<std::string> undefined_;
    int branch_count_ = 0;
    int include_count_ = 0;
    std::size_t depth_ = 0;
    std::string text_;
    std::string content_;  ///< `text_` without the #line directives
    Source source_;
};

}  // namespace

SourceRequest read_source_request(const Yaml& map, std::string_view what, const fs::path& folder)
{
    const YamlEntry* entry = map.one_of({"source", "code"});
    if (entry == nullptr)
        map.fail(fmt::format("{} needs 'source' or 'code'", what));
    SourceRequest request{.parts = entry->value.list(entry->key.scalar),
                          .is_inline = entry->key.scalar == "code",
                          .folder = folder};
    if (request.parts.empty())
        entry->key.fail(fmt::format("{} has no value", entry->key.scalar));
    for (const Yaml& part : request.parts)
        if (trim(part.text(entry->key.scalar)).empty())
            part.fail(fmt::format("{} is empty", entry->key.scalar));
    return request;
}

Source expand_source(const SourceRequest& request, const std::vector<Parameter>& parameters)
{
    return SourceExpander(request, parameters).run();
}

std::string include_selector(std::string_view parameter)
{
    return fmt::format("HONE_INCLUDE_{}", parameter);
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
