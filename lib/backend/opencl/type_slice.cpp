#include "backend/opencl/type_slice.hpp"

#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/c_text.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

bool starts_type(std::string_view token)
{
    return token == "typedef" || token == "struct" || token == "union" || token == "enum";
}

/// Picks the declarations of types out of the lines of code at file scope.
struct TypeScanner {
    int depth = 0;
    bool is_in_type = false;
    bool is_definition = false;
    std::string declaration;  ///< until it is clear that it is no function's

    std::set<std::string, std::less<>> declaring_macros;

    std::string take(std::string_view code)
    {
        const std::vector<std::string_view> tokens = split_c_tokens(code);
        if (depth == 0 && !tokens.empty() && declaring_macros.contains(tokens[0]))
            return std::string(code);
        std::string kept;
        for (const std::string_view token : tokens) {
            depth += token == "{" || token == "(" ? 1 : token == "}" || token == ")" ? -1 : 0;
            if (depth == 0 && !is_in_type && starts_type(token)) {
                is_in_type = true;
                is_definition = token == "typedef";
                declaration.clear();
            }
            if (!is_in_type)
                continue;
            // A blank would split an operator such as <<.
            const bool is_spaced = token.data() == code.data() ||
                                   contains(" \t", code.substr(token.data() - code.data() - 1, 1));
            declaration.append(is_spaced ? " " : "").append(token);
            is_definition = is_definition || (token == "{" && depth == 1);
            if (is_definition)
                kept += std::exchange(declaration, "");
            const bool is_function =
                !is_definition && token == "(" && !contains(declaration, "__attribute__");
            if (is_function || (depth == 0 && (token == ";" || (!is_definition && token == "="))))
                is_in_type = false;
        }
        return kept;
    }
};

}  // namespace

TypeSlice type_slice_of(const Program& program)
{
    TypeSlice slice;
    std::multimap<std::string, std::string> macros;     // each definition, with the conditions around it
    std::vector<std::pair<std::string, int>> branches;  // conditions, and the depth of brackets at each
    TypeScanner scanner;
    for (const CLine& line : split_c_lines(*program.source)) {
        if (line.opens_condition())
            branches.emplace_back(line.code, scanner.depth);
        else if (line.directive == "endif" && !branches.empty())
            branches.pop_back();
        else if (line.directive.starts_with("el") && !branches.empty()) {
            branches.back().first += line.code;
            scanner.depth = branches.back().second;
        }
        const bool is_kept = line.directive != "pragma" || contains(line.operand, "OPENCL") ||
                             line.operand.starts_with("pack");
        std::string kept = line.directive.empty() ? scanner.take(line.code) : is_kept ? line.code : "";
        if (kept.empty())
            continue;
        slice.source += kept + "\n";
        for (const auto& [condition, depth] : branches)
            kept += condition;
        const bool is_macro = line.directive == "define" || line.directive == "undef";
        if (is_macro && contains(line.code, "typedef"))
            scanner.declaring_macros.insert(line.macro());
        if (line.directive.empty() || line.directive == "pragma")
            slice.key += kept + "\n";
        else if (is_macro)
            macros.emplace(line.macro(), kept);
    }
    for (const auto& [name, value] : program.defines)
        macros.emplace(name, fmt::format("{}={}", name, value));
    for (const std::string& word : split(program.options, ' ')) {
        if (word.starts_with("-D") && word.size() > 2)
            macros.emplace(word.substr(2, word.find_first_of("=(") - 2), word.substr(2));
        else
            slice.key += word + " ";
    }

    Mentions reached;
    reached.add(slice.key);
    const auto take_if_reached = [&](const auto& macro) {
        if (!reached.has(macro.first))
            return false;
        reached.add(macro.second);
        slice.key += macro.second + "\n";
        return true;
    };
    while (std::erase_if(macros, take_if_reached) > 0) {
    }
    slice.key = digest(slice.key);
    return slice;
}

}  // namespace hone::detail
