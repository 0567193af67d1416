#include "backend/opencl/merged_program.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "backend/opencl/other_kernels.hpp"
#include "base/c_text.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

using NameSet = std::set<std::string, std::less<>>;

/// Whether the line's effect ends with the part that holds it, and is the same in every part.
bool stays_in_part(const CLine& line)
{
    constexpr std::array lasting{"__COUNTER__", "FP_CONTRACT", "overloadable", "_macro", "\"pack", "\"clang"};
    constexpr std::array harmless_pragmas{"unroll", "nounroll", "clang loop", "OPENCL EXTENSION"};
    if (line.directive == "pragma")
        return std::ranges::any_of(harmless_pragmas,
                                   [&](const char* start) { return line.operand.starts_with(start); });
    return !line.directive.starts_with("include") &&
           std::ranges::none_of(lasting, [&](const char* word) { return contains(line.code, word); });
}

/// Finds the functions, variables, types and enumerators that code declares at file scope.
struct DeclarationScanner {
    int depth = 0;
    int attribute_depth = -1;  ///< outside the attribute that is being passed over
    bool is_in_value = false;
    bool is_in_enum = false;
    std::string_view last;
    std::string_view before_last;

    void take(std::string_view token, NameSet& names)
    {
        const int outer = depth;
        depth += contains("({[", token) ? 1 : contains(")}]", token) ? -1 : 0;
        if (token == "__attribute__" || attribute_depth >= 0) {
            attribute_depth = attribute_depth < 0 ? depth : depth > attribute_depth ? attribute_depth : -1;
            return;
        }
        const bool ends_declarator = outer == 0 && !is_in_value && contains("([{=,;", token);
        const bool ends_tag = token == "{" && is_tag_keyword(before_last);
        const bool ends_enumerator = is_in_enum && outer == 1 && (before_last == "{" || before_last == ",");
        if ((ends_declarator || ends_tag || ends_enumerator) && is_users_name(last))
            names.emplace(last);

        if (outer == 0 && contains("=,;", token))
            is_in_value = token == "=";
        if (outer == 0 && token == "{")
            is_in_enum = last == "enum" || before_last == "enum";
        is_in_enum = is_in_enum && depth > 0;
        before_last = std::exchange(last, token);
    }

    static bool is_tag_keyword(std::string_view token)
    {
        return token == "struct" || token == "union" || token == "enum";
    }

    static bool is_users_name(std::string_view token)
    {
        const bool is_reserved = token.size() > 1 && token[0] == '_' && token[1] <= '_';
        return is_identifier(token) && !is_reserved && !is_tag_keyword(token) && token != "typeof" &&
               token != "asm";
    }
};

struct SourceNames {
    NameSet declared;
    NameSet macros;
    NameSet tested;  ///< by conditions
};

SourceNames names_in(const std::vector<CLine>& lines)
{
    SourceNames names;
    DeclarationScanner scanner;
    std::vector<DeclarationScanner> at_conditions;  // each branch starts where its condition did
    for (const CLine& line : lines) {
        if (line.opens_condition())
            at_conditions.push_back(scanner);
        else if (line.directive.starts_with("el") && !at_conditions.empty())
            scanner = at_conditions.back();
        else if (line.directive == "endif" && !at_conditions.empty())
            at_conditions.pop_back();

        if (line.directive.empty())
            for (const std::string_view token : split_c_tokens(line.code))
                scanner.take(token, names.declared);
        else if (line.directive == "define" || line.directive == "undef")
            names.macros.insert(line.macro());
        else if (line.opens_condition() || line.directive.starts_with("el"))
            for (const std::string_view token : split_c_tokens(line.operand))
                names.tested.emplace(token);
    }
    return names;
}

/// A macro that the part changes may be the driver's, so each is put back as it was.
std::string part_text(const std::string& source, const Program& program, const SourceNames& names,
                      const std::string& prefix)
{
    std::string text;
    for (const NameSet* group : {&names.declared, &names.macros})
        for (const std::string& name : *group)
            text += fmt::format("#pragma push_macro(\"{}\")\n", name);
    for (const std::string& name : names.declared)
        text += fmt::format("#undef {0}\n#define {0} {1}{0}\n", name, prefix);
    for (const auto& [name, value] : program.defines)
        text += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
    text += "#line 1\n" + source + "\n\n";
    for (const NameSet* group : {&names.declared, &names.macros})
        for (const std::string& name : *group)
            text += fmt::format("#undef {0}\n#pragma pop_macro(\"{0}\")\n", name);
    return text;
}

}  // namespace

std::string part_prefix(std::size_t index)
{
    return fmt::format("{}{}_", part_mark, index);
}

std::optional<Program> merge_programs(std::span<const Program> programs, std::span<const std::string> kernels)
{
    const std::string& options = programs.front().options;
    const std::vector<CLine> lines = split_c_lines(*programs.front().source);
    if (!std::ranges::all_of(lines, stays_in_part))
        return std::nullopt;
    const auto is_set_by_option = [&](const std::string& name) {
        return std::ranges::any_of(std::array{"-D", "-D ", "-U", "-U "},
                                   [&](const char* flag) { return contains(options, flag + name); });
    };
    SourceNames names = names_in(lines);
    for (const Program& program : programs) {
        for (const auto& [name, value] : program.defines) {
            // Such a name asks something of the build itself.
            if (name == "HONE_PTX_TARGET" || is_set_by_option(name))
                return std::nullopt;
            names.macros.insert(name);
        }
    }
    std::erase_if(names.declared, [&](const std::string& name) { return names.macros.contains(name); });
    // A macro gives each name its prefix, which a condition could notice.
    if (std::ranges::any_of(names.declared, [&](const std::string& name) {
            return names.tested.contains(name) || is_set_by_option(name);
        }))
        return std::nullopt;

    // A kernel whose name a macro makes could be any of them.
    const bool are_named =
        std::ranges::all_of(kernels, [&](const std::string& name) { return names.declared.contains(name); });
    const std::string needed = are_named ? without_other_kernels(lines, kernels) : *programs.front().source;
    std::string source;
    for (std::size_t index = 0; index < programs.size(); ++index)
        source += part_text(needed, programs[index], names, part_prefix(index));
    return Program{std::make_shared<const std::string>(std::move(source)), {}, options};
}

}  // namespace hone::detail
