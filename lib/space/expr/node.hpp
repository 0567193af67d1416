#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/location.hpp"
#include "hone/value.hpp"

namespace hone::detail {

enum class Op : std::uint8_t {
    constant,
    name,  ///< not yet bound
    slot,
    array,
    local,  ///< a loop variable

    negate,
    plus,
    invert,
    logical_not,

    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    power,
    shift_left,
    shift_right,
    bit_and,
    bit_or,
    bit_xor,

    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    in,
    not_in,
    chain,  ///< the operands of comparisons, with the operators in `links`

    logical_and,  ///< two or more operands
    logical_or,
    choice,  ///< condition, value if true, value if false
    list,
    index,
    slice,   ///< sequence, start, stop, step
    absent,  ///< a bound that a slice leaves out
    call,

    comprehension,  ///< clauses, then the element
    generator,      ///< likewise, but made an element at a time where its reader allows
    for_clause,     ///< `name` takes each value of the one child
    if_clause,
};

struct Array;
struct Builtin;
struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct FormulaText {
    std::string text;
    Location where;
};

/// The characters of a formula that a node came from.
struct TextSpan {
    std::shared_ptr<const FormulaText> source;
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] std::string text() const { return source->text.substr(begin, end - begin); }
    /// Exact if the text stands on its line as it is; else the start of the formula.
    [[nodiscard]] Location location() const;
    /// The message, with this part of the formula underlined.
    [[nodiscard]] std::string describe(std::string_view message) const;
    [[noreturn]] void fail(std::string_view message) const;
};

/// A value while it is worked on: cheap to copy, and owning nothing.
struct Operand {
    enum class Kind : std::uint8_t { boolean, integer, real, text, list, array };

    Kind kind = Kind::integer;
    union {
        std::int64_t integer = 0;  ///< a boolean's too
        double real;
        const Value* value;  ///< text or a list
        const Array* array;
    };

    [[nodiscard]] static Operand of_bool(bool flag) { return {Kind::boolean, {flag ? 1 : 0}}; }
    [[nodiscard]] static Operand of_int(std::int64_t number) { return {Kind::integer, {number}}; }
    [[nodiscard]] static Operand of_real(double number) { return {.kind = Kind::real, .real = number}; }
    /// `held` must outlive the operand.
    [[nodiscard]] static Operand of(const Value& held);

    [[nodiscard]] bool is_whole() const { return kind <= Kind::integer; }
    [[nodiscard]] bool is_number() const { return kind <= Kind::real; }
    [[nodiscard]] double number() const { return kind == Kind::real ? real : static_cast<double>(integer); }
    /// "an integer", "text".
    [[nodiscard]] std::string_view kind_name() const;
};

/// One step of an expression. Nodes are immutable once made, and shared.
struct Node {
    Op op = Op::constant;
    std::vector<NodePtr> children;
    TextSpan span;
    std::string name;                    ///< of a name, slot, array, loop variable or for clause
    std::shared_ptr<const Value> value;  ///< a constant's
    Operand operand;                     ///< the same
    std::size_t place = 0;               ///< the register of a slot, array, loop variable or for clause
    const Builtin* builtin = nullptr;
    std::vector<Op> links;
    std::size_t size = 1;  ///< nodes in all
    std::size_t depth = 1;

    [[nodiscard]] const Node& operator[](std::size_t child) const { return *children[child]; }
};

/// Measures the node, and refuses one so large or deep that it could exhaust time or the stack.
[[nodiscard]] NodePtr make_node(Node node);
[[nodiscard]] NodePtr make_constant(Value value, TextSpan span);

/// What a bound tree reads: a node for each name.
struct TreeInputs {
    std::map<std::string, const Node*> slots;
    std::map<std::string, const Node*> arrays;
    std::size_t register_count = 0;
};

[[nodiscard]] TreeInputs inputs_of(const Node& root);

[[nodiscard]] inline bool is_comparison(Op op)
{
    return op >= Op::less && op <= Op::not_in;
}

/// "+", "not in". Empty for what is no operator.
[[nodiscard]] std::string_view symbol_of(Op op);

}  // namespace hone::detail
