#include "campaign/source/include_macros.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

constexpr int max_expansions = 50000;
constexpr std::size_t max_expansion_bytes = 1 << 14;

struct MacroToken {
    std::string text;
    std::set<std::string> made_by;  ///< these macros do not expand again in it
};
using MacroTokens = std::deque<MacroToken>;

/// A string and ## are one token each.
MacroTokens macro_tokens(std::string_view code)
{
    MacroTokens tokens;
    const char* taken = code.data();
    for (std::string_view token : split_c_tokens(code)) {
        if (token.data() < taken)
            continue;
        const std::string_view rest = code.substr(token.data() - code.data());
        if (token == "\"" || rest.starts_with("##"))
            token = rest.substr(0, std::min(rest.find(token, 1), rest.size()) + 1);
        tokens.push_back({std::string(token)});
        taken = token.data() + token.size();
    }
    return tokens;
}

std::string joined_text(const MacroTokens& tokens)
{
    std::string text;
    for (const MacroToken& token : tokens)
        text += token.text;
    return text;
}

/// Removes a list in round brackets from the front. The last of `most` items takes any further commas.
std::vector<MacroTokens> take_macro_list(MacroTokens& tokens, std::size_t most)
{
    std::vector<MacroTokens> items(1);
    tokens.pop_front();
    for (int depth = 1; !tokens.empty();) {
        MacroToken token = std::move(tokens.front());
        tokens.pop_front();
        depth += token.text == "(" ? 1 : token.text == ")" ? -1 : 0;
        if (depth == 0)
            break;
        if (depth == 1 && token.text == "," && items.size() < most)
            items.emplace_back();
        else
            items.back().push_back(std::move(token));
    }
    return items;
}

std::string definition_marker(std::string_view macro)
{
    return fmt::format("HONE_DEFINITION_{}", macro);
}

[[noreturn]] void fail_to_follow_macros()
{
    throw InputError("the macros in this file's name expand too far, or in too many ways");
}

}  // namespace

/// The preprocessor's work on an operand, with one meaning chosen for each macro that it meets.
class IncludeMacros::Expansion {
public:
    Named<Meaning> chosen;
    std::string undecided;  ///< the first name that it met and that has no chosen meaning; it stops there

    MacroTokens expand(MacroTokens input)
    {
        MacroTokens output;
        while (!input.empty() && undecided.empty()) {
            MacroToken token = std::move(input.front());
            input.pop_front();
            const bool may_expand = is_identifier(token.text) && !token.made_by.contains(token.text);
            const Meaning* meaning = may_expand ? chosen.find(token.text) : nullptr;
            if (may_expand && meaning == nullptr)
                undecided = token.text;
            const bool is_called = !input.empty() && input.front().text == "(";
            if (meaning == nullptr || !meaning->text || (meaning->text->starts_with('(') && !is_called)) {
                output.push_back(std::move(token));
                continue;
            }
            MacroTokens made = substituted(*meaning->text, input);
            token.made_by.insert(token.text);
            for (MacroToken& part : made)
                part.made_by.insert(token.made_by.begin(), token.made_by.end());
            input.insert(input.begin(), made.begin(), made.end());
        }
        return output;
    }

private:
    void spend(const MacroTokens& tokens)
    {
        bytes_ += joined_text(tokens).size() + 16;
        if (bytes_ > max_expansion_bytes)
            fail_to_follow_macros();
    }

    /// Takes the arguments, if the macro has any, from `input`.
    MacroTokens substituted(const std::string& definition, MacroTokens& input)
    {
        MacroTokens body = macro_tokens(definition), made;
        spend(body);
        Named<MacroTokens> arguments;
        if (definition.starts_with('(')) {
            const std::vector<MacroTokens> names = take_macro_list(body, definition.size());
            std::vector<MacroTokens> passed = take_macro_list(input, names.size());
            passed.resize(names.size());
            for (std::size_t i = 0; i < names.size(); ++i) {
                const std::string name = joined_text(names[i]);
                spend(passed[i]);
                arguments.set(name == "..." ? "__VA_ARGS__" : name, passed[i]);
            }
        }
        for (std::size_t i = 0; i < body.size(); ++i) {
            if (body[i].text == "#" || body[i].text == "##")
                continue;
            const std::string before = i > 0 ? body[i - 1].text : "";
            const bool is_pasted = before == "##" || (i + 1 < body.size() && body[i + 1].text == "##");
            MacroTokens part{body[i]};
            if (const MacroTokens* argument = arguments.find(body[i].text))
                part = before == "#" ? MacroTokens{{'"' + joined_text(*argument) + '"'}}
                       : is_pasted   ? *argument
                                     : expand(*argument);
            spend(part);
            if (is_pasted && part.empty())
                part.emplace_back();
            if (before == "##" && !made.empty() && !part.empty()) {
                made.back() = {made.back().text + part.front().text};
                part.pop_front();
            }
            made.insert(made.end(), part.begin(), part.end());
        }
        return made;
    }

    std::size_t bytes_ = 0;
};

std::string include_selector(std::string_view macro)
{
    return fmt::format("HONE_INCLUDE_{}", macro);
}

IncludeMacros::IncludeMacros(Given given, std::set<std::string> marked)
    : given_(std::move(given)), marked_(std::move(marked))
{
}

std::string IncludeMacros::define(const CLine& line)
{
    const std::string macro = line.macro();
    MacroTexts& texts = definitions_[macro];
    texts.push_back(line.directive == "define" ? std::optional(line.operand.substr(macro.size()))
                                               : std::nullopt);
    return marked_.contains(macro)
               ? fmt::format("#undef {0}\n#define {0} {1}\n", definition_marker(macro), texts.size())
               : "";
}

std::vector<IncludeMacros::Meaning> IncludeMacros::meanings_of(const std::string& macro, bool ignores_source)
{
    std::vector<Meaning> meanings;
    const MacroTexts given = given_ ? given_(macro) : MacroTexts{std::nullopt};
    const bool is_given = given != MacroTexts{std::nullopt};
    if (is_given)
        selected_.set(macro, given);
    for (std::size_t i = 0; i < given.size(); ++i) {
        const std::string text = given[i].value_or("");
        // A campaign may leave out the quotes, and the parts of such a file's name are no macros.
        const bool is_bare_name =
            text.find_first_of("./") != std::string::npos && !text.ends_with(')') && !contains(text, "\"");
        meanings.push_back(
            {given[i] ? std::optional(is_bare_name ? " \"" + text + '"' : " " + text) : std::nullopt,
             is_given ? fmt::format("{} == {}", include_selector(macro), i) : ""});
    }
    const auto own = definitions_.find(macro);
    if (own == definitions_.end() || ignores_source)
        return meanings;
    consulted_.insert(macro);
    for (Meaning& meaning : meanings)
        meaning.condition += fmt::format("{}{} == 0", is_given ? " && " : "", definition_marker(macro));
    for (std::size_t i = 0; i < own->second.size(); ++i)
        meanings.push_back({own->second[i], fmt::format("{} == {}", definition_marker(macro), i + 1)});
    return meanings;
}

std::vector<IncludeChoice> IncludeMacros::choices(const std::string& operand, bool is_parameter)
{
    std::vector<IncludeChoice> choices;
    std::vector<Named<Meaning>> open(1);
    for (int count = 0; !open.empty(); ++count) {
        if (count > max_expansions)
            fail_to_follow_macros();
        Expansion expansion;
        expansion.chosen = std::move(open.back());
        open.pop_back();
        std::string name = joined_text(expansion.expand(macro_tokens(operand)));
        if (const std::string& macro = expansion.undecided; !macro.empty()) {
            const std::vector<Meaning> meanings = meanings_of(macro, is_parameter && macro == operand);
            for (const Meaning& meaning : meanings | std::views::reverse)
                open.emplace_back(expansion.chosen).set(macro, meaning);
            continue;
        }
        std::erase_if(name, [](char letter) { return contains("\"<>", {&letter, 1}); });
        std::vector<std::string> tests;
        for (const auto& [macro, meaning] : expansion.chosen)
            if (!meaning.condition.empty())
                tests.push_back(meaning.condition);
        const std::string condition = tests.empty() ? "1" : join(tests, " && ");
        if (const auto same = std::ranges::find(choices, name, &IncludeChoice::name); same != choices.end())
            same->condition += " || " + condition;
        else
            choices.push_back({name, condition});
    }
    return choices;
}

}  // namespace hone::detail
