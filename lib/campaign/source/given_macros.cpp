#include "campaign/source/given_macros.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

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

bool for_each_combination(const ExpressionList& expressions, const std::vector<Parameter>& parameters,
                          const std::function<void(const Configuration&)>& visit)
{
    constexpr std::size_t max_combinations = 100000;
    std::vector<const Parameter*> read;
    std::size_t count = 1;
    for (const Parameter& parameter : parameters) {
        const auto reads_it = [&](const Expression& item) {
            return std::ranges::binary_search(item.slots(), parameter.name);
        };
        if (std::ranges::none_of(expressions.items, reads_it))
            continue;
        read.push_back(&parameter);
        count *= parameter.values.size();
        if (count > max_combinations)
            return false;
    }
    for (std::size_t number = 0; number < count; ++number) {
        Configuration values;
        for (std::size_t rest = number; const Parameter* parameter : read) {
            values.set(parameter->name, parameter->values[rest % parameter->values.size()]);
            rest /= parameter->values.size();
        }
        try {
            visit(values);
        } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): such a configuration gets no plan
        }
    }
    return true;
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
