#include "campaign/options.hpp"

#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/plan.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view option_blanks = " \t\n";

/// Reads from `at` to the next blank that is outside quotes and braces.
BuildOptions::Word take_option_word(const Text& node, std::size_t& at, Context& context)
{
    const std::string& text = node.text;
    BuildOptions::Word word{std::string()};
    for (bool is_quoted = false;
         at < text.size() && (is_quoted || !contains(option_blanks, {&text[at], 1}));) {
        const char letter = text[at++];
        if ((letter == '{' || letter == '}') && text[at] == letter) {
            ++at;
        } else if (letter == '{') {
            const std::size_t end = text.find('}', at);
            if (end == std::string::npos)
                fail_at(node.locate(at - 1, 1), "this '{' is not closed; write '{{' for a plain one");
            word.emplace_back(context.bind(parse_formula(node, at, end - at), "an option"));
            word.emplace_back(std::string());
            at = end + 1;
            continue;
        }
        is_quoted = is_quoted != (letter == '"');
        std::get<std::string>(word.back()) += letter;
    }
    return word;
}

void read_option_words(const Text& node, Context& context, BuildOptions& options, bool& is_folder_next)
{
    const std::string& text = node.text;
    for (std::size_t at = 0; (at = text.find_first_not_of(option_blanks, at)) != std::string::npos;) {
        const std::size_t start = at;
        BuildOptions::Word word = take_option_word(node, at, context);
        const Location where = node.locate(start, at - start);
        const std::string& head = std::get<std::string>(word[0]);
        if (head == "-include")
            fail_at(where, "name this file in 'source' instead, so that a change to it is noticed");
        if (!is_folder_next && !head.starts_with("-I")) {
            options.words.push_back(std::move(word));
            continue;
        }
        if (word.size() > 1)
            fail_at(where, "an include folder cannot hold an expression");
        std::string folder = head.substr(is_folder_next ? 0 : 2);
        std::erase(folder, '"');
        is_folder_next = folder.empty();
        if (std::error_code ignored;
            !is_folder_next && !context.files && !is_directory(context.folder / folder, ignored))
            fail_at(where, fmt::format("there is no folder {}; put a name with spaces in double quotes",
                                       (context.folder / folder).string()));
        if (!is_folder_next)
            options.include_folders.push_back(std::move(folder));
    }
}

std::string substituted(const Expression& expression, const Configuration& values, bool is_whole_word)
{
    const std::string text = expression.evaluate(values).to_string();
    if (!is_whole_word && text.find_first_of(option_blanks) != std::string::npos)
        fail_at(expression.location(),
                fmt::format("the blank in '{}' would start another option inside this one", text));
    if (is_whole_word && (contains(" " + text, " -I") || contains(" " + text, " -include")))
        fail_at(expression.location(), "an expression cannot give include options");
    return text;
}

}  // namespace

std::string BuildOptions::evaluate(const Configuration& values) const
{
    std::string text;
    for (const Word& word : words) {
        const bool is_whole = word.size() == 3 && std::get<std::string>(word[0]).empty() &&
                              std::get<std::string>(word[2]).empty();
        std::string option;
        for (const auto& piece : word) {
            const auto* plain = std::get_if<std::string>(&piece);
            option += plain != nullptr ? *plain : substituted(std::get<Expression>(piece), values, is_whole);
        }
        // PoCL looks for these anywhere in the line.
        if (word.size() > 1 && !is_whole && option.starts_with("-D") && contains(option, "-cl-"))
            fail_at(
                std::get<Expression>(word[1]).location(),
                fmt::format("a driver may find another option inside '{}'; use 'defines' for it", option));
        text.append(text.empty() || option.empty() ? "" : " ").append(option);
    }
    return text;
}

ExpressionList BuildOptions::expressions() const
{
    ExpressionList list;
    for (const Word& word : words)
        for (const auto& piece : word)
            if (const auto* expression = std::get_if<Expression>(&piece))
                list.items.push_back(*expression);
    return list;
}

std::string BuildOptions::canonical() const
{
    std::string text;
    for (const Word& word : words) {
        for (const auto& piece : word) {
            const auto* plain = std::get_if<std::string>(&piece);
            text += plain != nullptr ? literal_of(*plain) : std::get<Expression>(piece).canonical();
        }
        text += ' ';
    }
    return text;
}

BuildOptions read_options(const spec::Function& function, Context& context)
{
    BuildOptions options;
    const std::optional<Term>& node = function.options;
    if (!node)
        return options;
    bool is_folder_next = false;
    for (const Text& item : node->list())
        read_option_words(item, context, options, is_folder_next);
    if (is_folder_next)
        node->fail("-I needs a folder");
    return options;
}

std::vector<std::string> option_operands(const std::string& options, std::string_view option)
{
    std::vector<std::string> words = split(options, ' '), operands;
    std::erase(words, "");
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i] == option && i + 1 < words.size())
            operands.push_back(words[++i]);
        else if (words[i].starts_with(option))
            operands.push_back(words[i].substr(option.size()));
    }
    return operands;
}

std::optional<std::string> GivenMacros::text(const std::string& macro, const Configuration& values) const
{
    if (const Expression* define = defines.find(macro))
        return define_text(define->evaluate(values));
    std::optional<std::string> text;
    for (std::string operand : option_operands(options.evaluate(values) + " " + driver, "-D")) {
        std::erase(operand, '\\');
        if (operand == macro || operand.starts_with(macro + "="))
            text = operand == macro ? "1" : operand.substr(macro.size() + 1);
    }
    return text;
}

MacroTexts GivenMacros::texts(const std::string& macro, const std::vector<Parameter>& parameters) const
{
    const Expression* define = defines.find(macro);
    MacroTexts texts;
    std::set<std::optional<std::string>> seen;
    const auto add = [&](const Configuration& values) {
        if (const auto [place, is_new] = seen.insert(text(macro, values)); is_new)
            texts.push_back(*place);
    };
    if (!for_each_combination(define != nullptr ? ExpressionList{{*define}} : options.expressions(),
                              parameters, add))
        throw InputError(fmt::format("{} depends on too many combinations of parameters to list the files "
                                     "that this can name",
                                     define != nullptr ? macro : "'options'"));
    return texts;
}

}  // namespace hone::detail
