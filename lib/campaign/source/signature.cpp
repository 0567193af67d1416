#include "campaign/source/signature.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/c_text.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

using Tokens = std::vector<std::string>;

/// Moves past an attribute, and keeps the sizes if it is reqd_work_group_size.
void take_attribute(const Tokens& tokens, std::size_t& at, Tokens& required_size)
{
    for (const Tokens& inner : take_bracketed(tokens, ++at, "")) {
        std::size_t open = std::ranges::find(inner, "reqd_work_group_size") - inner.begin() + 1;
        if (open >= inner.size())
            continue;
        required_size.clear();
        for (const Tokens& side : take_bracketed(inner, open, ","))
            required_size.push_back(join(side, " "));
    }
}

/// Reads on from the word `kernel`. Nothing if it is only declared.
std::optional<KernelSignature> take_kernel(const Tokens& tokens, std::size_t& at, Tokens required_size)
{
    KernelSignature kernel;
    while (at < tokens.size() && tokens[at] != "{" && tokens[at] != ";") {
        if (tokens[at] == "__attribute__") {
            take_attribute(tokens, at, required_size);
        } else if (tokens[at] == "(") {
            kernel.name = tokens[at - 1];
            kernel.arguments.clear();
            for (const Tokens& declaration : take_bracketed(tokens, at, ","))
                if (declaration.size() > 1)
                    kernel.arguments.push_back(read_declaration(declaration));
        } else {
            ++at;
        }
    }
    if (at >= tokens.size() || tokens[at] != "{" || !is_identifier(kernel.name))
        return std::nullopt;
    // Branches of an #if can leave braces unbalanced, so the search goes on from the body's start.
    for (std::size_t i = at, depth = 0; i < tokens.size() && tokens[i] != "kernel" && tokens[i] != "__kernel";
         ++i) {
        kernel.body.push_back(tokens[i]);
        depth += tokens[i] == "{" ? 1 : 0;
        if (tokens[i] == "}" && --depth == 0)
            break;
    }
    kernel.required_local_size = std::move(required_size);
    return kernel;
}

/// The tokens behind each macro and function of a source, from every branch of its #ifs.
struct CodeBodies {
    std::multimap<std::string, std::vector<std::string>> macros, functions;
};

CodeBodies code_bodies_of(std::string_view source)
{
    CodeBodies bodies;
    for (const CLine& line : split_c_lines(source))
        if (const auto words = tokens_outside_quotes(line.operand);
            line.directive == "define" && !words.empty())
            bodies.macros.emplace(words[0], std::vector(words.begin() + 1, words.end()));

    const std::vector<std::string> tokens = code_tokens(source);
    std::string declared;
    for (std::size_t at = 0; at < tokens.size();) {
        if (tokens[at] == "(") {
            if (at > 0 && tokens[at - 1] != "__attribute__")
                declared = tokens[at - 1];
            (void)take_bracketed(tokens, at, "");
        } else if (tokens[at] == "{") {
            bodies.functions.emplace(std::exchange(declared, ""), take_bracketed(tokens, at, "")[0]);
        } else if (tokens[at++] == ";") {
            declared.clear();
        }
    }
    return bodies;
}

}  // namespace

Tokens tokens_outside_quotes(std::string_view code)
{
    Tokens tokens;
    std::string_view quote;
    bool is_escaped = false;
    for (const std::string_view token : split_c_tokens(code)) {
        if (quote.empty() && (token == "\"" || token == "'"))
            quote = token;
        else if (quote.empty())
            tokens.emplace_back(token);
        else if (token == quote && !is_escaped)
            quote = {};
        is_escaped = !is_escaped && token == "\\";
    }
    return tokens;
}

Tokens code_tokens(std::string_view source)
{
    Tokens tokens;
    for (const CLine& line : split_c_lines(source))
        if (line.directive.empty())
            std::ranges::move(tokens_outside_quotes(line.code), std::back_inserter(tokens));
    return tokens;
}

std::vector<Tokens> take_bracketed(const Tokens& tokens, std::size_t& at, std::string_view separator)
{
    std::vector<Tokens> parts(1);
    for (int depth = 0; at < tokens.size();) {
        const std::string& token = tokens[at++];
        const bool opens = contains("([{", token);
        depth += opens ? 1 : contains(")]}", token) ? -1 : 0;
        if (depth <= 0)
            break;
        if (opens && depth == 1)
            continue;
        if (depth == 1 && token == separator)
            parts.emplace_back();
        else
            parts.back().push_back(token);
    }
    return parts;
}

DeclaredArgument read_declaration(const Tokens& tokens)
{
    DeclaredArgument argument;
    Tokens words, ignored;
    for (std::size_t at = 0; at < tokens.size();) {
        if (tokens[at] == "__attribute__") {
            take_attribute(tokens, at, ignored);
            continue;
        }
        if (tokens[at] == "[") {
            argument.count = join(take_bracketed(tokens, at, "")[0], " ");
            continue;
        }
        const std::string& token = tokens[at++];
        const std::string word = token.starts_with("__") ? token.substr(2) : token;
        if (word == "global" || word == "constant" || word == "local")
            argument.space = word;
        else if (word == "const")
            argument.is_const = argument.is_const || !argument.is_pointer;
        else if (word == "*")
            argument.is_pointer = true;
        else if (word == "write_only" || word == "read_write")
            argument.is_write_only = true;
        else if (is_identifier(word) &&
                 !contains(" restrict restrict__ volatile private read_only signed ", " " + word + " "))
            words.push_back(token);
    }
    // `global float x[]` is a pointer too.
    argument.is_pointer = argument.is_pointer || !argument.space.empty();
    if (!words.empty()) {
        argument.name = words.back();
        words.pop_back();
    }
    if (words.size() > 1 && words.back() == "int" && words[words.size() - 2] != "unsigned")
        words.pop_back();
    argument.type = join(words, " ");
    return argument;
}

std::vector<KernelSignature> find_kernels(std::string_view source)
{
    const Tokens tokens = code_tokens(source);
    std::vector<KernelSignature> kernels;
    Tokens required_size;
    for (std::size_t at = 0; at < tokens.size();) {
        if (tokens[at] == "__attribute__") {
            take_attribute(tokens, at, required_size);
        } else if (tokens[at] == "kernel" || tokens[at] == "__kernel") {
            auto kernel = take_kernel(tokens, ++at, required_size);
            if (kernel && std::ranges::count(kernels, kernel->name, &KernelSignature::name) == 0)
                kernels.push_back(std::move(*kernel));
        } else if (contains("{;", tokens[at++])) {
            required_size.clear();
        }
    }
    return kernels;
}

Tokens reached_tokens(const KernelSignature& kernel, std::string_view source)
{
    CodeBodies unread = code_bodies_of(source);
    std::vector<std::string> tokens = kernel.body;
    const auto read = [&](auto& bodies, const std::string& name) {
        while (const auto body = bodies.extract(name)) {
            tokens.emplace_back(";");
            tokens.insert(tokens.end(), body.mapped().begin(), body.mapped().end());
            // A macro may end in the name of a function, and leave the arguments to its user.
            tokens.emplace_back("(");
        }
    };
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): reading moves the tokens
        const std::string name = tokens[at];
        if (at + 1 < tokens.size() && tokens[at + 1] == "(")
            read(unread.functions, name);
        read(unread.macros, name);
    }
    return tokens;
}

}  // namespace hone::detail
