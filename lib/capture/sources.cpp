// A draft's sources and build options.

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "base/c_text.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "capture/compiler_options.hpp"
#include "capture/draft.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

std::string replace_each(std::string text, std::string_view part, std::string_view replacement)
{
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += replacement.size())
        text.replace(at, part.size(), replacement);
    return text;
}

/// The folder that holds all of a program's headers and their folders. Their copies keep their places in it,
/// so that `#include "../a.h"` still works.
fs::path root_of_headers(const ProgramRecord& program)
{
    std::vector<fs::path> folders(program.folders.begin(), program.folders.end());
    for (const auto& [path, text] : program.headers)
        folders.push_back(fs::path(path).parent_path());
    fs::path root = folders.empty() ? "/" : folders[0];
    for (const fs::path& folder : folders)
        while (folder.lexically_relative(root).string().starts_with("..") && root.has_relative_path())
            root = root.parent_path();
    return root;
}

/// The number that `-D operand` gives a macro, if a parameter would give the compiler the same text.
std::optional<Value> number_defined_by(const std::string& operand)
{
    const std::size_t equals = operand.find('=');
    const std::string name = operand.substr(0, equals);
    const std::string text = equals == std::string::npos ? "" : operand.substr(equals + 1);
    if (!is_identifier(name) || is_reserved_word(name) || name == "device" || name == "time" ||
        text.empty() || text.size() > 18 || text.find_first_not_of("0123456789.-") != std::string::npos)
        return std::nullopt;
    try {
        const Value value = parse_value(text);
        return value.is_number() && define_text(value) == text ? std::optional(value) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::string hint_for_macro(const Value& value)
{
    if (!value.is_int() || value.as_int() < 0)
        return "add values, if the result does not depend on it";
    const std::int64_t own = value.as_int();
    return fmt::format("if the result does not depend on it, try [{}]",
                       own == 0   ? "0, 1"
                       : own == 1 ? "0, 1, 2, 4"
                                  : fmt::format("{}, {}, {}", own / 2, own, 2 * own));
}

}  // namespace

void CampaignDraft::add_sources()
{
    const ProgramRecord& program = profile_.kernel.program;
    const fs::path root = root_of_headers(program);
    const auto place_of = [&](const fs::path& original) {
        return ("include" / original.lexically_relative(root)).lexically_normal().string();
    };
    const auto save = [&](const std::string& name, std::string text) {
        // Hone also looks for an include beside the campaign.
        for (const std::string& path : std::views::keys(program.headers))
            text = replace_each(std::move(text), fmt::format("\"{}\"", path),
                                fmt::format("\"{}\"", place_of(path)));
        create_directories((campaign_.folder / name).parent_path());
        write_file(campaign_.folder / name, text);
        code_ += text + "\n";
    };
    std::vector<std::string> files;
    for (const std::string& source : program.sources) {
        files.push_back(program.sources.size() == 1 ? "kernel.cl"
                                                    : fmt::format("kernel-{}.cl", files.size() + 1));
        save(files.back(), source);
    }
    kernel().source = files.size() == 1 ? word(files[0]) : words(files);
    for (const auto& [path, text] : program.headers)
        save(place_of(path), text);

    Mentions mentions;
    for (const CLine& line : split_c_lines(code_))
        mentions.add(line.code);
    const std::vector<CompilerOption> given = parse_options(program.options);
    const auto macro_of = [](const CompilerOption& option) {
        return option.operand.substr(0, option.operand.find('='));
    };
    std::vector<std::string> options;
    for (const CompilerOption& option : given) {
        const std::string macro = macro_of(option);
        const auto number = option.flag == "-D" ? number_defined_by(option.operand) : std::nullopt;
        if (number && mentions.has(macro) && std::ranges::count(given, macro, macro_of) == 1)
            add_parameter(macro, {number->to_string()}, hint_for_macro(*number));
        else if (option.flag != "-I")
            options.push_back(option.flag + option.operand);
    }
    for (const std::string& folder : program.folders) {
        create_directories(campaign_.folder / place_of(folder));
        options.push_back(fmt::format("-I\"{}\"", place_of(folder)));
    }
    if (!options.empty())
        kernel().options = word(replace_each(replace_each(join(options, " "), "{", "{{"), "}", "}}"));
    code_ += program.options;
}

}  // namespace hone::detail
