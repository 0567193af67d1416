#include "campaign/literal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/yaml/yaml.hpp"

namespace hone::detail {
namespace {

std::optional<Value> plain_number(std::string_view text, const LiteralRules& rules)
{
    const auto reads_all = [&](auto& number) {
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        return error == std::errc{} && end == text.data() + text.size();
    };
    if (std::int64_t integer = 0; reads_all(integer))
        return integer;
    double real = 0;
    if (!reads_all(real) || !std::isfinite(real))
        return std::nullopt;
    const bool has_exponent = text.find_first_of("eE") != std::string_view::npos;
    if (rules.exponent_is_integer && has_exponent && std::abs(real) < 0x1p53 && real == std::trunc(real))
        return static_cast<std::int64_t>(real);
    return real;
}

/// Whether nobody would write this as text.
bool looks_computed(const Term& node)
{
    const auto has = [&](std::string_view part) { return contains(node.text, part); };
    return node.is_plain && (has("**") || has("//") || has(" * ") || has(" / ") || has(" + ") || has(" - "));
}

/// Nothing if it is text.
std::optional<Formula> as_formula(const Term& node, const Context& context, std::string_view what)
{
    try {
        Formula formula = parse_formula(node);
        formula.check_names(context.scope.names(), what);
        return formula;
    } catch (const InputError& error) {
        if (looks_computed(node))
            throw InputError(std::string(error.what()) + "\nif this value is text, put it in quotes");
        return std::nullopt;
    }
}

void refuse_list_slips(const Term& item)
{
    if (item.is_list || !item.is_plain)
        return;
    if (contains(item.text, " for ") && contains(item.text, " in "))
        item.fail(fmt::format("YAML reads this as a list of one text; put the whole expression in quotes: "
                              "\"[{}]\"",
                              item.text));
    const std::vector<std::string> words = split(item.text, ' ');
    const auto is_number = [](const std::string& word) { return word.empty() || plain_number(word, {}); };
    if (words.size() > 1 && std::ranges::all_of(words, is_number))
        item.fail("a comma is missing between these numbers");
}

/// In `[1, n]` the name is a variable, and in `[y, n]` it is text.
bool names_are_variables(const Term& list, Context& context, std::string_view what)
{
    bool has_number = false;
    for (const Term& item : list.items) {
        const Value value = read_literal(item, context, what, {.name_is_variable = false});
        if (value.is_text() && context.scope.find(value.as_text()) == nullptr)
            return false;
        has_number = has_number || !value.is_text();
    }
    return has_number;
}

void refuse_repeats(const Value::List& values, const Term& node, std::string_view what)
{
    // A long list is nearly always a range, and then needs no set.
    const auto is_out_of_order = [&](const Value& left, const Value& right) {
        return !left.is_number() || !right.is_number() ||
               !(values[0].as_float() < values[1].as_float() ? left.as_float() < right.as_float()
                                                             : left.as_float() > right.as_float());
    };
    if (std::ranges::adjacent_find(values, is_out_of_order) == values.end())
        return;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Value& value = values[i];
        // 1, 1.0 and true are one value.
        const bool is_small = value.is_number() && std::abs(value.as_float()) < 0x1p53;
        if (!seen.insert(literal_of(is_small ? Value(value.as_float() + 0.0) : value)).second)
            (node.is_list ? node.items[i] : node)
                .fail(fmt::format("the value {} appears twice in {}", value.to_string(), what));
    }
}

}  // namespace

Value read_literal(const Term& node, Context& context, std::string_view what, const LiteralRules& rules)
{
    if (node.is_list) {
        Value::List items;
        for (const Term& item : node.items) {
            refuse_list_slips(item);
            items.push_back(read_literal(item, context, what, rules));
        }
        return items;
    }
    const std::string word(trim(node.text));
    if (const auto number = plain_number(word, rules))
        return *number;
    if (const std::string lower = to_lower(word); lower == "true" || lower == "false")
        return lower == "true";
    if (is_identifier(word) && !(rules.name_is_variable && node.is_plain && context.scope.find(word)))
        return word;
    const std::optional<Formula> formula = as_formula(node, context, what);
    return formula ? context.bind(*formula, what).evaluate() : Value(word);
}

Value::List read_choices(const Term& node, Context& context, std::string_view what, LiteralRules rules)
{
    Value values;
    if (node.is_list) {
        std::ranges::for_each(node.items, refuse_list_slips);
        rules.name_is_variable = names_are_variables(node, context, what);
        values = read_literal(node, context, what, rules);
    } else {
        values = context.expression(node, what).evaluate();
    }
    Value::List choices = values.is_list() ? values.as_list() : Value::List{values};
    if (choices.empty())
        throw NothingFits(node.location(), fmt::format("{} has no values", what));
    refuse_repeats(choices, node, what);
    return choices;
}

Value parse_value(const std::string& text)
{
    const Text whole{.text = text, .document = std::make_shared<const WrittenText>("", text)};
    Context context;
    // The language reads `[2**i for i in range(4)]`, and YAML reads `[half, single]`.
    if (trim(text).starts_with('[')) {
        try {
            return read_literal(parse_yaml(text, "").term("a value"), context, "a value",
                                {.exponent_is_integer = true});
        } catch (const InputError&) {
            return Formula::parse(text, whole.document->locate(0, text.size()))
                .bind({}, "a value")
                .evaluate();
        }
    }
    return read_literal(whole, context, "a value", {.exponent_is_integer = true});
}

}  // namespace hone::detail
