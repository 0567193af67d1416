#include "campaign/source/source.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/kernel_files.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_source_bytes = 16 << 20;
constexpr std::size_t max_include_depth = 64;
constexpr int max_includes = 10000;

struct IncludedFile : SourceFile {
    int number = 0;
    int open_count = 0;
    /// The branches of #if that held its last expansion.
    std::optional<std::vector<int>> expanded_under;
};

/// The name in `"a.h"` or `<a.h>`. Nothing if macros must give it.
std::optional<std::string> plain_file_name(const std::string& operand)
{
    if (!operand.starts_with('"') && !operand.starts_with('<'))
        return std::nullopt;
    return operand.substr(1, operand.find(operand[0] == '"' ? '"' : '>', 1) - 1);
}

/// It evaluates no condition: every branch is expanded, and the compiler chooses among them.
class SourceExpander {
public:
    SourceExpander(const SourceRequest& request, const std::vector<Parameter>& parameters,
                   const std::set<std::string>& marked)
        : request_(request), parameters_(parameters), macros_(request.given_macros, marked)
    {
    }

    Source run()
    {
        // The compiler reads these itself, so they count only for the digest.
        for (const std::string& name : request_.forced_files)
            if (has_file(name))
                expand(load(name, name, request_.parts[0].location()));
        text_.clear();
        for (const Term& part : request_.parts) {
            if (!request_.is_inline) {
                expand(load(request_.folder / part.text, part.text, part.location()));
                continue;
            }
            IncludedFile code{{.path = request_.folder / "code",
                               .label = fs::path(part.document->file).filename().string(),
                               .text = part.text,
                               .inline_code = &part}};
            code.scan();
            expand(code);
        }
        source_.digest = digest(content_);
        source_.text = std::make_shared<const std::string>(std::move(text_));
        source_.selected = macros_.selected();
        if (pieces_.size() > 1)
            for (const auto& [name, content] : pieces_)
                source_.pieces.set(name, digest(content));
        return std::move(source_);
    }

    [[nodiscard]] const std::set<std::string>& consulted_macros() const { return macros_.consulted(); }

private:
    static std::string key_of_file(const fs::path& path) { return path.lexically_normal().generic_string(); }

    [[nodiscard]] bool has_file(const fs::path& path) const
    {
        std::error_code ignored;
        return request_.files != nullptr ? request_.files->contains(key_of_file(path))
                                         : fs::is_regular_file(path, ignored);
    }

    /// Equal for every path to one file.
    [[nodiscard]] fs::path true_path(const fs::path& path) const
    {
        std::error_code ignored;
        return request_.files != nullptr ? path.lexically_normal() : fs::weakly_canonical(path, ignored);
    }

    [[nodiscard]] std::string text_of(const fs::path& path, const Location& where) const
    {
        if (request_.files == nullptr)
            return decode_text(read_named_file(path, where, max_source_bytes));
        if (!has_file(path))
            fail_at(where, fmt::format("{} is not among the files that were packed", path.string()));
        return request_.files->at(key_of_file(path));
    }

    IncludedFile& load(const fs::path& path, const fs::path& label, const Location& where)
    {
        if (request_.files == nullptr)
            require_file(path, where);
        const auto [found, is_new] = files_.try_emplace(true_path(path));
        IncludedFile& file = found->second;
        if (is_new) {
            file = {{.path = path, .label = key_of_file(label), .text = text_of(path, where)},
                    static_cast<int>(files_.size())};
            if (contains(file.text, {"\0", 1}))
                fail_at(where, fmt::format("{} is not a text file", path.string()));
            file.scan();
        }
        source_.files[key_of_file(label)] = file.text;
        return file;
    }

    /// `in_piece` stands for lines that depend on which files there are to choose from.
    void emit(std::string_view lines, std::optional<std::string_view> in_piece = {})
    {
        // A last line may lack its newline, or even end in a backslash.
        const std::string_view end = lines.ends_with('\n') && !trim(lines).ends_with('\\') ? "" : "\n\n";
        text_.append(lines).append(end);
        content_.append(trim(lines)).append("\n");
        pieces_[piece_] += in_piece.value_or(lines);
    }

    /// Whether the file must have been read already, whichever branches the compiler takes.
    [[nodiscard]] bool is_redundant(const IncludedFile& file) const
    {
        const bool is_guarded = file.is_once || (!file.guard.empty() && !undefined_.contains(file.guard));
        if (!is_guarded || !file.expanded_under)
            return false;
        return std::ranges::mismatch(*file.expanded_under, branches_).in1 == file.expanded_under->end();
    }

    void expand(IncludedFile& file)
    {
        if (is_redundant(file))
            return;
        file.expanded_under = branches_;
        ++file.open_count;
        ++depth_;
        if (file.is_once)
            emit(fmt::format("#ifndef HONE_ONCE_{0}\n#define HONE_ONCE_{0}\n", file.number),
                 "#pragma once\n");
        text_ += file.line_mark(1);
        expand_lines(file);
        if (file.is_once)
            emit("#endif\n");
        --depth_;
        --file.open_count;
    }

    /// Whether the lines after it have moved.
    bool emit_line(const SourceFile& file, const CLine& line)
    {
        const std::string code = line.directive.empty() ? line.code : with_files_found(file, line);
        emit(code == line.code ? line.written : code, line.written);
        const bool is_definition = line.directive == "define" || line.directive == "undef";
        const std::string marker = is_definition ? macros_.define(line) : "";
        text_ += marker;
        return code != line.code || !marker.empty();
    }

    void expand_lines(const SourceFile& file)
    {
        const std::size_t outer_branches = branches_.size();
        bool is_guard_next = !file.guard.empty();
        bool has_moved_lines = false;
        for (const CLine& line : file.lines) {
            const bool is_include = line.directive.starts_with("include") || line.directive == "import";
            if (is_include)
                include(file, line);
            if (is_include || is_pragma_once(line) || emit_line(file, line)) {
                text_ += file.line_mark(line.next_number);
                has_moved_lines = true;
            }
            if (is_include || is_pragma_once(line))
                continue;
            source_.mentions.add(line.code);
            if (line.directive == "undef")
                undefined_.insert(line.operand);
            if (line.opens_condition() && !std::exchange(is_guard_next, false))
                branches_.push_back(++branch_count_);
            if (line.directive != "endif" && !line.directive.starts_with("el"))
                continue;
            if (branches_.size() > outer_branches) {
                branches_.pop_back();
                if (line.directive != "endif")
                    branches_.push_back(++branch_count_);
            }
            // The compiler ignores the #line directives of a branch that it skips.
            if (has_moved_lines)
                text_ += file.line_mark(line.next_number);
        }
        branches_.resize(outer_branches);
    }

    std::vector<IncludeChoice> choices_of(const SourceFile& from, const CLine& line,
                                          const std::string& operand, bool is_parameter)
    {
        source_.has_macro_includes = true;
        try {
            return macros_.choices(operand, is_parameter);
        } catch (const InputError& error) {
            fail_at(from.locate(line), error.what());
        }
    }

    /// The compiler knows none of the folders that Hone searches, so Hone answers for each file that it
    /// finds.
    std::string with_files_found(const SourceFile& from, const CLine& line)
    {
        constexpr std::string_view test = "__has_include";
        std::string code = line.code;
        for (std::size_t at = 0; (at = code.find(test, at)) != std::string::npos; ++at) {
            const std::size_t open = code.find_first_not_of(" \t", at + test.size());
            if (open == std::string::npos || code[open] != '(')
                continue;
            std::size_t end = open + 1;
            for (int depth = 1; depth > 0 && end < code.size(); ++end)
                depth += code[end] == '(' ? 1 : code[end] == ')' ? -1 : 0;
            const std::string operand(trim(code.substr(open + 1, end - open - 2)));
            const auto plain = plain_file_name(operand);
            std::vector<std::string> found;
            for (const auto& [name, condition] :
                 plain ? std::vector<IncludeChoice>{{*plain, "1"}} : choices_of(from, line, operand, false)) {
                const auto file = find_file(from, line, name, true);
                const bool is_found = file || is_built_in(name);
                if (file)
                    source_.files.try_emplace(key_of_file(file->second));
                if (is_found)
                    found.push_back(condition);
                pieces_[plain ? piece_ : piece_for(operand, name)] += is_found ? "found" : "absent";
            }
            if (!found.empty())
                code.replace(at, end - at, "(" + join(found, " || ") + ")");
        }
        return code;
    }

    void include(const SourceFile& from, const CLine& line)
    {
        if (depth_ > max_include_depth || ++include_count_ > max_includes || text_.size() > max_source_bytes)
            fail_at(from.locate(line),
                    fmt::format("includes may nest {} deep, number {} and add up to {}", max_include_depth,
                                max_includes, format_bytes(max_source_bytes)));
        const auto name = plain_file_name(line.operand);
        if (!name)
            include_each_choice(from, line);
        else if (!include_file(from, line, *name))
            leave_to_compiler(from, line, cannot_find(line.operand));
    }

    static std::string cannot_find(std::string_view name)
    {
        return fmt::format(
            "cannot find {} beside this file, beside the campaign or in a folder given with -I", name);
    }

    [[nodiscard]] std::string piece_for(const std::string& operand, const std::string& name) const
    {
        return fmt::format("{}{}{}={}", piece_, piece_.empty() ? "" : " ", operand, name);
    }

    void include_each_choice(const SourceFile& from, const CLine& line)
    {
        const std::string& operand = line.operand;
        const bool is_parameter = std::ranges::count(parameters_, operand, &Parameter::name) > 0;
        const std::vector<IncludeChoice> choices = choices_of(from, line, operand, is_parameter);
        const auto exists = [&](const IncludeChoice& choice) {
            return find_file(from, line, choice.name, true) || is_built_in(choice.name);
        };
        if (!is_parameter && !choices.empty() && std::ranges::none_of(choices, exists)) {
            leave_to_compiler(from, line,
                              choices.back().name == operand
                                  ? "#include needs a file's name in quotes, or a macro that gives one"
                                  : cannot_find('"' + choices.back().name + '"'));
            return;
        }
        pieces_[piece_] += line.written;
        for (const auto& [name, condition] : choices) {
            const std::string outer = std::exchange(piece_, piece_for(operand, name));
            emit(fmt::format("#if {}\n", condition), "#if\n");
            branches_.push_back(++branch_count_);
            const bool is_found = include_file(from, line, name);
            // No configuration need have this combination of macros.
            if (!is_found && !is_parameter)
                leave_to_compiler(from, line, "");
            branches_.pop_back();
            if (!is_found && is_parameter)
                leave_to_compiler(from, line,
                                  fmt::format("cannot find \"{}\", a value of {}", name, operand));
            emit("#endif\n");
            piece_ = outer;
        }
    }

    /// Its path and its label.
    [[nodiscard]] std::optional<std::pair<fs::path, fs::path>>
    find_file(const SourceFile& from, const CLine& line, const std::string& name, bool as_compiler) const
    {
        std::vector<std::pair<fs::path, fs::path>> folders{
            {from.path.parent_path(), fs::path(from.label).parent_path()}, {request_.folder, ""}};
        for (const std::string& folder : request_.include_folders)
            folders.emplace_back(request_.folder / folder, folder);
        for (const std::string& folder : as_compiler ? request_.compiler_folders : std::vector<std::string>{})
            folders.emplace_back(folder, folder);
        if (line.directive == "include_next")
            folders.erase(folders.begin(),
                          std::ranges::find_if(folders | std::views::reverse, [&](const auto& folder) {
                              return true_path(folder.first / name) == true_path(from.path);
                          }).base());
        for (const auto& [folder, label] : folders)
            if (has_file(folder / name))
                return std::pair(folder / name, label / name);
        return std::nullopt;
    }

    bool include_file(const SourceFile& from, const CLine& line, const std::string& name)
    {
        const auto found = find_file(from, line, name, !branches_.empty() && !is_built_in(name));
        if (!found)
            return include_built_in(name);
        IncludedFile& file = load(found->first, found->second, from.locate(line));
        file.is_once = file.is_once || line.directive == "import";
        // A guard of a form that is not recognised here stops the compiler in the second round.
        if (file.open_count < 2)
            expand(file);
        else if (branches_.empty())
            fail_at(from.locate(line), fmt::format("{} includes itself; give it #pragma once", name));
        else
            emit("#error \"a file includes itself; give it #pragma once\"\n");
        return true;
    }

    [[nodiscard]] bool is_built_in(const std::string& name) const
    {
        return !request_.has_system_headers && name == "hone/compensated.cl";
    }

    bool include_built_in(const std::string& name)
    {
        if (!is_built_in(name))
            return false;
        const auto [found, is_new] = files_.try_emplace(name);
        IncludedFile& file = found->second;
        if (is_new) {
            file = {{.path = name, .label = name, .text = std::string(kernel_files().at("compensated.cl"))}};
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
        text_ += from.line_mark(line.number);
        emit(line.written);
        source_.mentions.add(line.code);
    }

    const SourceRequest& request_;
    const std::vector<Parameter>& parameters_;
    IncludeMacros macros_;
    std::map<fs::path, IncludedFile> files_;
    std::vector<int> branches_;  ///< a number for each open branch of an #if, other than guards
    std::set<std::string> undefined_;
    int branch_count_ = 0;
    int include_count_ = 0;
    std::size_t depth_ = 0;
    std::string text_;
    std::string content_;                        ///< `text_` without the #line directives
    std::map<std::string, std::string> pieces_;  ///< the texts behind Source::pieces
    std::string piece_;                          ///< the one that is being written
    Source source_;
};

}  // namespace

SourceRequest read_source_request(const spec::Function& function, std::string_view what,
                                  const fs::path& folder)
{
    if (function.source.has_value() == function.code.has_value())
        fail_at(function.location, function.code ? "give 'source' or 'code', not both"
                                                 : fmt::format("{} needs 'source' or 'code'", what));
    const std::string_view key = function.code ? "code" : "source";
    const Term& parts = function.code ? *function.code : *function.source;
    SourceRequest request{.parts = parts.list(), .is_inline = function.code.has_value(), .folder = folder};
    if (request.parts.empty())
        parts.fail(fmt::format("{} has no value", key));
    for (const Term& part : request.parts)
        if (trim(part.text).empty())
            part.fail(fmt::format("{} is empty", key));
    return request;
}

void add_files(SourceFiles& files, const SourceFiles& more)
{
    for (const auto& [path, text] : more)
        if (std::string& kept = files[path]; kept.empty())
            kept = text;
}

Source expand_source(const SourceRequest& request, const std::vector<Parameter>& parameters)
{
    // Only at an #include does it show which of the earlier definitions need a marker.
    SourceExpander first(request, parameters, {});
    Source source = first.run();
    const std::set<std::string>& marked = first.consulted_macros();
    return marked.empty() ? std::move(source) : SourceExpander(request, parameters, marked).run();
}

}  // namespace hone::detail
