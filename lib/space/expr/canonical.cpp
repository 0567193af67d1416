// The one spelling of an expression. Stored results are found by it: any change here orphans them.

#include <cmath>
#include <map>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "space/expr/builtins.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

/// A longer constant is given by its digest, so that naming a long list many times cannot exhaust memory.
constexpr std::size_t max_spelt_constant = 256;

class Speller {
public:
    [[nodiscard]] std::string spell(const Node& node)
    {
        switch (node.op) {
        case Op::constant: return constant(*node.value);
        case Op::name:
        case Op::slot:
        case Op::array: return node.name;
        case Op::local: return loop_name(node);
        case Op::absent: return "";
        case Op::list: return "[" + joined(node, 0, ", ") + "]";
        case Op::call: return fmt::format("{}({})", node.builtin->name, joined(node, 0, ", "));
        case Op::index:
        case Op::slice: return spell_subscript(node);
        case Op::choice: return spell_choice(node);
        case Op::chain: return spell_chain(node);
        case Op::comprehension:
        case Op::generator: return spell_comprehension(node);
        default: break;
        }
        if (node.children.size() == 1)
            return fmt::format("({} {})", symbol_of(node.op), spell(node[0]));
        return "(" + joined(node, 0, fmt::format(" {} ", symbol_of(node.op))) + ")";
    }

private:
    const std::string& constant(const Value& value)
    {
        const auto [entry, is_new] = constants_.try_emplace(&value);
        if (is_new) {
            const std::string text = literal_of(value);
            entry->second = text.size() > max_spelt_constant ? "#" + digest(text)
                            : text.starts_with('-')          ? "(" + text + ")"
                                                             : text;
        }
        return entry->second;
    }

    std::string loop_name(const Node& node)
    {
        return fmt::format("_{}", loops_.try_emplace(node.place, loops_.size()).first->second);
    }

    std::string joined(const Node& node, std::size_t first, std::string_view separator)
    {
        std::string text;
        for (std::size_t child = first; child < node.children.size(); ++child)
            text.append(child > first ? separator : "").append(spell(node[child]));
        return text;
    }

    // Loop variables are numbered as they are met, so these spell one part to a statement: the order in which
    // a call's arguments are evaluated differs between compilers.

    std::string spell_subscript(const Node& node)
    {
        const std::string sequence = spell(node[0]);
        return fmt::format("{}[{}]", sequence, joined(node, 1, ":"));
    }

    std::string spell_choice(const Node& node)
    {
        const std::string condition = spell(node[0]);
        const std::string chosen = spell(node[1]);
        return fmt::format("({} if {} else {})", chosen, condition, spell(node[2]));
    }

    std::string spell_chain(const Node& node)
    {
        std::string text = "(" + spell(node[0]);
        for (std::size_t link = 0; link < node.links.size(); ++link)
            text += fmt::format(" {} {}", symbol_of(node.links[link]), spell(node[link + 1]));
        return text + ")";
    }

    std::string spell_comprehension(const Node& node)
    {
        std::string clauses;
        for (std::size_t child = 0; child + 1 < node.children.size(); ++child) {
            const Node& clause = node[child];
            clauses += clause.op == Op::for_clause ? fmt::format(" for {} in ", loop_name(clause)) : " if ";
            clauses += spell(clause[0]);
        }
        const std::string inside = spell(*node.children.back()) + clauses;
        return node.op == Op::generator ? "(" + inside + ")" : "[" + inside + "]";
    }

    std::map<const Value*, std::string> constants_;
    std::map<std::size_t, std::size_t> loops_;
};

std::string text_literal(const std::string& text)
{
    std::string literal = "'";
    for (const char letter : text) {
        if (const auto escape = std::string_view("\\'\n\t\r").find(letter); escape != std::string_view::npos)
            literal.append(1, '\\').append(1, "\\'ntr"[escape]);
        else
            literal += letter;
    }
    return literal + "'";
}

}  // namespace

std::string literal_of(const Value& value)
{
    if (value.is_bool())
        return value.as_bool() ? "True" : "False";
    if (value.is_text())
        return text_literal(value.as_text());
    if (value.is_int() && value.as_int() == INT64_MIN)
        return "(-9223372036854775807 - 1)";
    if (value.is_float() && !std::isfinite(value.as_float()))
        return std::isnan(value.as_float()) ? "math.nan" : value.as_float() > 0 ? "math.inf" : "-math.inf";
    if (!value.is_list())
        return value.to_string();
    std::string text;
    for (const Value& item : value.as_list())
        text.append(text.empty() ? "" : ", ").append(literal_of(item));
    return "[" + text + "]";
}

std::string Expression::canonical() const
{
    return Speller().spell(*root());
}

}  // namespace hone::detail
