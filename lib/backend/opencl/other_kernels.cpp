#include "backend/opencl/other_kernels.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace hone::detail {
namespace {

/// A token of code, or a whole directive.
struct SourceToken {
    std::string_view text;
    const CLine* line = nullptr;
};

using SourceTokens = std::span<const SourceToken>;

std::vector<SourceToken> source_tokens(std::span<const CLine> lines)
{
    std::vector<SourceToken> tokens;
    for (const CLine& line : lines) {
        if (!line.directive.empty())
            tokens.push_back({"#", &line});
        else
            for (const std::string_view text : split_c_tokens(line.code))
                tokens.push_back({text, &line});
    }
    return tokens;
}

bool is_kernel_keyword(std::string_view text)
{
    return text == "kernel" || text == "__kernel";
}

/// From the first token, which opens a bracket, to the one that closes it. Empty if the preprocessor has a
/// say in which that is, or is told something inside that would last.
SourceTokens bracketed(SourceTokens tokens)
{
    int depth = 0;
    std::vector<int> depths_at_conditions;
    for (std::size_t count = 1; const auto& [text, line] : tokens) {
        if (line->opens_condition()) {
            depths_at_conditions.push_back(depth);
        } else if (line->directive.starts_with("el") || line->directive == "endif") {
            if (depths_at_conditions.empty() || depths_at_conditions.back() != depth)
                return {};
            if (line->directive == "endif")
                depths_at_conditions.pop_back();
        } else if (!line->directive.empty() &&
                   !(line->directive == "pragma" && line->operand.starts_with("unroll"))) {
            return {};
        }
        // A literal may hold a bracket, and a second kernel shows that a macro has hidden one.
        if (text == "\"" || text == "'" || is_kernel_keyword(text))
            return {};
        depth += text == "(" || text == "{" ? 1 : text == ")" || text == "}" ? -1 : 0;
        if (depth == 0)
            return tokens.first(depths_at_conditions.empty() ? count : 0);
        ++count;
    }
    return {};
}

struct KernelDefinition {
    std::string_view name;
    SourceTokens body;
};

/// If the tokens start with `kernel`, any attributes, and `void name(...) {...}`.
std::optional<KernelDefinition> kernel_defined_by(SourceTokens tokens)
{
    const auto take = [&](std::string_view text) {
        const bool is_next = !tokens.empty() && tokens.front().text == text;
        tokens = tokens.subspan(is_next ? 1 : 0);
        return is_next;
    };
    const auto take_bracketed = [&](std::string_view opening) {
        const SourceTokens taken =
            !tokens.empty() && tokens.front().text == opening ? bracketed(tokens) : SourceTokens();
        tokens = tokens.subspan(taken.size());
        return taken;
    };
    if (!is_kernel_keyword(tokens.front().text))
        return std::nullopt;
    tokens = tokens.subspan(1);
    while (take("__attribute__"))
        take_bracketed("(");
    if (!take("void") || tokens.empty())
        return std::nullopt;
    KernelDefinition kernel{tokens.front().text};
    if (take(kernel.name) && !take_bracketed("(").empty())
        kernel.body = take_bracketed("{");
    return kernel.body.empty() ? std::nullopt : std::optional(kernel);
}

}  // namespace

std::string without_other_kernels(std::span<const CLine> lines, std::span<const std::string> kept)
{
    const std::vector<SourceToken> tokens = source_tokens(lines);
    std::map<std::string_view, int> mentions;
    for (const CLine& line : lines)
        for (const std::string_view token : split_c_tokens(line.code))
            ++mentions[token];

    std::map<const CLine*, std::string> changed;
    for (std::size_t first = 0; first < tokens.size(); ++first) {
        const auto kernel = kernel_defined_by(SourceTokens(tokens).subspan(first));
        if (!kernel || mentions[kernel->name] > 1 || std::ranges::count(kept, kernel->name) > 0)
            continue;
        const SourceToken &opening = kernel->body.front(), &closing = kernel->body.back();
        for (const CLine* line = opening.line; line <= closing.line; ++line) {
            std::string& code = changed.try_emplace(line, line->code).first->second;
            const auto place_of = [&](const SourceToken& token) {
                return token.text.data() - line->code.data();
            };
            const auto start = code.begin() + (line == opening.line ? place_of(opening) : 0);
            std::fill(start, line == closing.line ? code.begin() + place_of(closing) + 1 : code.end(), ' ');
            if (line == opening.line)
                *start = ';';
        }
    }

    std::string source;
    for (const CLine& line : lines) {
        if (const auto code = changed.find(&line); code != changed.end())
            source += code->second + std::string(std::ranges::count(line.written, '\n'), '\n');
        else
            source += line.written;
    }
    return source;
}

}  // namespace hone::detail
