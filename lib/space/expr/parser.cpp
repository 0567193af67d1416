#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.hpp"
#include "space/expr/builtins.hpp"
#include "space/expr/expression.hpp"
#include "space/expr/lexer.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_formula_bytes = 1 << 20;
constexpr int max_nesting = 200;

/// Operators that group from the left, with how tightly each binds.
constexpr std::array<std::pair<Op, int>, 11> binary_operators{{{Op::bit_or, 1},
                                                               {Op::bit_xor, 2},
                                                               {Op::bit_and, 3},
                                                               {Op::shift_left, 4},
                                                               {Op::shift_right, 4},
                                                               {Op::add, 5},
                                                               {Op::subtract, 5},
                                                               {Op::multiply, 6},
                                                               {Op::divide, 6},
                                                               {Op::floor_divide, 6},
                                                               {Op::modulo, 6}}};

/// Recursive descent over Python's grammar, a function for each level of precedence.
class Parser {
public:
    explicit Parser(std::shared_ptr<const FormulaText> source)
        : source_(std::move(source)), token_(read_token(source_, 0))
    {
    }

    [[nodiscard]] NodePtr whole()
    {
        if (token_.kind == Token::Kind::end)
            fail_at(source_->where, "the expression is empty");
        const std::size_t begin = token_.begin;
        Node root = *tuple_after(expression(), "");
        if (token_.kind != Token::Kind::end)
            fail_expecting("an operator");
        root.span = span_from(begin);
        return make_node(std::move(root));
    }

private:
    /// Counts the levels of recursion.
    class Nesting {
    public:
        explicit Nesting(Parser& parser) : level_(parser.nesting_)
        {
            if (++level_ > max_nesting)
                parser.fail_here("the expression is nested too deeply");
        }
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;
        ~Nesting() { --level_; }

    private:
        int& level_;
    };

    void advance()
    {
        previous_end_ = token_.end;
        token_ = read_token(source_, token_.end);
    }

    /// The empty symbol is the end.
    [[nodiscard]] bool sees(std::string_view symbol) const
    {
        return token_.kind >= Token::Kind::symbol && token_.text == symbol;
    }

    bool accept(std::string_view symbol)
    {
        if (!sees(symbol))
            return false;
        advance();
        return true;
    }

    void expect(std::string_view symbol)
    {
        if (!accept(symbol))
            fail_expecting(fmt::format("'{}'", symbol));
    }

    [[noreturn]] void fail_here(std::string_view message) const
    {
        TextSpan{source_, token_.begin, token_.end}.fail(message);
    }

    [[noreturn]] void fail_expecting(std::string_view what) const
    {
        if (token_.kind == Token::Kind::end)
            fail_here(fmt::format("expected {}, but the expression ends", what));
        fail_here(fmt::format("expected {}, not '{}'", what, token_.text.substr(0, 40)));
    }

    [[nodiscard]] TextSpan span_from(std::size_t begin) const { return {source_, begin, previous_end_}; }

    [[nodiscard]] NodePtr node(Op op, std::size_t begin, std::vector<NodePtr> children) const
    {
        return make_node({.op = op, .children = std::move(children), .span = span_from(begin)});
    }

    std::string name()
    {
        if (token_.kind != Token::Kind::name)
            fail_expecting("a name");
        std::string text(token_.text);
        advance();
        return text;
    }

    NodePtr expression()
    {
        const Nesting nesting(*this);
        const std::size_t begin = token_.begin;
        NodePtr value = logical(Op::logical_or);
        if (!accept("if"))
            return value;
        NodePtr condition = logical(Op::logical_or);
        expect("else");
        return node(Op::choice, begin, {std::move(condition), std::move(value), expression()});
    }

    NodePtr logical(Op op)
    {
        const std::size_t begin = token_.begin;
        std::vector<NodePtr> operands;
        do {
            operands.push_back(op == Op::logical_or ? logical(Op::logical_and) : negation());
        } while (accept(symbol_of(op)));
        return operands.size() == 1 ? operands[0] : node(op, begin, std::move(operands));
    }

    NodePtr negation()
    {
        const std::size_t begin = token_.begin;
        if (!accept("not"))
            return comparison();
        const Nesting nesting(*this);
        return node(Op::logical_not, begin, {negation()});
    }

    std::optional<Op> comparison_operator()
    {
        for (const Op op :
             {Op::less, Op::less_equal, Op::greater, Op::greater_equal, Op::equal, Op::not_equal, Op::in})
            if (accept(symbol_of(op)))
                return op;
        if (!accept("not"))
            return std::nullopt;
        expect("in");
        return Op::not_in;
    }

    NodePtr comparison()
    {
        const std::size_t begin = token_.begin;
        std::vector<NodePtr> operands{binary(1)};
        std::vector<Op> links;
        while (const auto op = comparison_operator()) {
            links.push_back(*op);
            // Only membership is the same for a set as for a list.
            operands.push_back(*op >= Op::in && sees("{") ? display("}") : binary(1));
        }
        if (links.size() < 2)
            return links.empty() ? operands[0] : node(links[0], begin, std::move(operands));
        return make_node({.op = Op::chain,
                          .children = std::move(operands),
                          .span = span_from(begin),
                          .links = std::move(links)});
    }

    NodePtr binary(int least_binding)
    {
        const std::size_t begin = token_.begin;
        NodePtr left = unary();
        for (;;) {
            const auto* found = std::find_if(binary_operators.begin(), binary_operators.end(),
                                             [&](const auto& entry) { return sees(symbol_of(entry.first)); });
            if (found == binary_operators.end() || found->second < least_binding)
                return left;
            advance();
            left = node(found->first, begin, {left, binary(found->second + 1)});
        }
    }

    NodePtr unary()
    {
        const Nesting nesting(*this);
        const std::size_t begin = token_.begin;
        for (const Op op : {Op::negate, Op::plus, Op::invert})
            if (accept(symbol_of(op)))
                return node(op, begin, {unary()});
        // Whoever writes `!` expects C's precedence.
        if (accept("!"))
            return node(Op::logical_not, begin, {unary()});
        NodePtr base = atom();
        while (sees("[") || sees("."))
            base = accept("[") ? subscript(base, begin) : member(*base, begin);
        if (!accept("**"))
            return base;
        // g++ 12 mishandles a list's earlier items if a later one throws inside a conditional expression.
        NodePtr exponent = unary();
        return node(Op::power, begin, {std::move(base), std::move(exponent)});
    }

    NodePtr subscript(const NodePtr& sequence, std::size_t begin)
    {
        const auto bound = [&] {
            return sees(":") || sees("]") ? node(Op::absent, previous_end_, {}) : expression();
        };
        std::vector<NodePtr> parts{sequence, sees(":") ? bound() : expression()};
        if (sees(","))
            fail_here("there is one index; for an array it is the flat one, as in a[row * n + column]");
        if (accept(":")) {
            parts.push_back(bound());
            parts.push_back(accept(":") ? bound() : node(Op::absent, previous_end_, {}));
        }
        expect("]");
        const Op op = parts.size() == 2 ? Op::index : Op::slice;
        return node(op, begin, std::move(parts));
    }

    /// `bodies[i].x` is element `i` of the array `bodies.x`.
    NodePtr member(const Node& owner, std::size_t begin)
    {
        Node named = owner.op == Op::index ? owner[0] : owner;
        if (named.op != Op::name)
            fail_here("only a struct has fields, as in p.dt or bodies[i].x");
        advance();
        named.name += "." + name();
        named.span = span_from(begin);
        NodePtr field = make_node(std::move(named));
        return owner.op == Op::index ? node(Op::index, begin, {field, owner.children[1]}) : field;
    }

    NodePtr atom()
    {
        const std::size_t begin = token_.begin;
        if (token_.kind == Token::Kind::literal) {
            Value value = token_.value;
            advance();
            return make_constant(std::move(value), span_from(begin));
        }
        if (token_.kind == Token::Kind::name)
            return name_or_call();
        if (sees("["))
            return display("]");
        if (!accept("("))
            fail_expecting("a value");
        if (accept(")"))
            return node(Op::list, begin, {});
        NodePtr inner = expression();
        inner = sees("for") ? comprehension(Op::generator, inner) : tuple_after(inner, ")");
        expect(")");
        return inner;
    }

    std::vector<NodePtr> items_after(NodePtr first, std::string_view closer)
    {
        std::vector<NodePtr> items{std::move(first)};
        while (accept(",") && !sees(closer))
            items.push_back(expression());
        return items;
    }

    NodePtr tuple_after(const NodePtr& first, std::string_view closer)
    {
        return sees(",") ? node(Op::list, first->span.begin, items_after(first, closer)) : first;
    }

    NodePtr display(std::string_view closer)
    {
        const std::size_t begin = token_.begin;
        advance();
        if (accept(closer))
            return node(Op::list, begin, {});
        const NodePtr first = expression();
        NodePtr list = sees("for") ? comprehension(Op::comprehension, first)
                                   : node(Op::list, begin, items_after(first, closer));
        expect(closer);
        return node(list->op, begin, list->children);
    }

    NodePtr comprehension(Op op, const NodePtr& element)
    {
        const Nesting nesting(*this);
        std::vector<NodePtr> parts;
        for (std::size_t begin = token_.begin; sees("for") || sees("if"); begin = token_.begin) {
            Node clause{.op = sees("for") ? Op::for_clause : Op::if_clause};
            advance();
            if (clause.op == Op::for_clause) {
                clause.name = name();
                expect("in");
            }
            clause.children = {logical(Op::logical_or)};
            clause.span = span_from(begin);
            parts.push_back(make_node(std::move(clause)));
        }
        parts.push_back(element);
        return node(op, element->span.begin, std::move(parts));
    }

    NodePtr name_or_call()
    {
        const std::size_t begin = token_.begin;
        std::string full = name();
        if (accept("."))
            full = full == "math" || full == "np" || full == "numpy" ? "math." + name() : full + "." + name();
        const TextSpan name_span = span_from(begin);
        if (!accept("("))
            return make_node({.op = Op::name, .span = name_span, .name = std::move(full)});

        const std::string bare = full.starts_with("math.") ? full.substr(5) : full;
        Node call{.op = Op::call, .builtin = find_builtin(bare)};
        if (call.builtin == nullptr)
            name_span.fail(fmt::format("unknown function '{}'{}", name_span.text(),
                                       did_you_mean(bare, builtin_names())));
        if (!sees(")")) {
            const NodePtr first = expression();
            call.children =
                sees("for") ? std::vector{comprehension(Op::generator, first)} : items_after(first, ")");
        }
        expect(")");
        call.span = span_from(begin);
        check_argument_count(call);
        return make_node(std::move(call));
    }

    static void check_argument_count(const Node& call)
    {
        const Builtin& builtin = *call.builtin;
        const std::size_t given = call.children.size();
        if (given >= builtin.min_arguments && given <= builtin.max_arguments)
            return;
        const bool has_few = given < builtin.min_arguments;
        const std::size_t limit = has_few ? builtin.min_arguments : builtin.max_arguments;
        const char* bound = builtin.min_arguments == builtin.max_arguments ? ""
                            : has_few                                      ? "at least "
                                                                           : "at most ";
        call.span.fail(fmt::format("{} takes {}{} argument{}, not {}", builtin.name, bound, limit,
                                   limit == 1 ? "" : "s", given));
    }

    std::shared_ptr<const FormulaText> source_;
    Token token_;
    std::size_t previous_end_ = 0;
    int nesting_ = 0;
};

}  // namespace

Formula Formula::parse(std::string_view text, Location where)
{
    if (text.size() > max_formula_bytes)
        fail_at(where, fmt::format("the expression is longer than {}", format_bytes(max_formula_bytes)));
    return Formula(
        Parser(std::make_shared<const FormulaText>(FormulaText{std::string(text), std::move(where)}))
            .whole());
}

}  // namespace hone::detail
