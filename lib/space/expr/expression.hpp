#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/array.hpp"
#include "base/location.hpp"
#include "hone/device.hpp"
#include "hone/value.hpp"

// Text is parsed once into a Formula. Binding that to a Scope resolves its names and folds its constants,
// which gives an Expression to evaluate. Both are immutable, cheap to copy and safe to share between threads.
// Every error is an InputError that points into the text.

namespace hone::detail {

struct Allowance;
struct Node;
struct TextSpan;
class Scope;

/// An error of its own, since it excludes a configuration where others are the campaign's fault.
class DivisionByZero : public InputError {
public:
    using InputError::InputError;
};

/// While one lives, float arithmetic on its thread gives NaN and infinity, as a kernel's does, where Python
/// raises. Only the paths that would fail ask about it, so it costs the others nothing.
class IeeeArithmetic {
public:
    IeeeArithmetic() { is_on_here = true; }
    ~IeeeArithmetic() { is_on_here = was_on_; }
    IeeeArithmetic(const IeeeArithmetic&) = delete;
    IeeeArithmetic& operator=(const IeeeArithmetic&) = delete;

    [[nodiscard]] static bool is_on() { return is_on_here; }

private:
    static inline thread_local bool is_on_here = false;
    bool was_on_ = is_on_here;
};

/// An expression whose names are resolved.
class Expression {
public:
    /// A constant.
    explicit Expression(const Value& value = {}, Location where = {});

    /// The slots and arrays that it still reads after folding, also through the expressions that it names.
    /// Sorted.
    [[nodiscard]] const std::vector<std::string>& slots() const;
    [[nodiscard]] const std::vector<std::string>& arrays() const;
    [[nodiscard]] bool is_constant() const { return slots().empty() && arrays().empty(); }

    /// `values` and `arrays` hold at least what it reads.
    [[nodiscard]] Value evaluate(const Named<Value>& values = {}, const Named<Array>& arrays = {}) const;

    /// The same expression, with whatever depends on these arrays alone computed now, as in a fill. It may
    /// still read them.
    [[nodiscard]] Expression folded_with(const Named<Array>& arrays) const;

    /// The values in the lists and text that it holds, apart from those that it shares with a scope.
    [[nodiscard]] std::size_t values_held() const;

    /// Sets each scalar of `result` to the expression's value with the slot `index_name` at that scalar's
    /// flat index. What does not depend on the index is computed once. Large arrays are shared between
    /// threads.
    void evaluate_each(Array& result, std::string_view index_name, const Named<Array>& arrays = {},
                       const Named<Value>& values = {}) const;

    /// The folded expression, spelt in one way whatever its spacing, brackets and loop variables, with the
    /// expressions that it names written out. Stored identities hold it, so it never changes.
    [[nodiscard]] std::string canonical() const;

    /// As the user wrote it, and where.
    [[nodiscard]] std::string text() const;
    [[nodiscard]] Location location() const;

    [[nodiscard]] const std::shared_ptr<const Node>& root() const;

private:
    friend class Formula;
    Expression(const std::shared_ptr<const Node>& root, const TextSpan& origin,
               const Allowance* allowance = nullptr);

    struct State;
    std::shared_ptr<const State> state_;
};

/// What names mean. A name that is set again takes the new meaning.
class Scope {
public:
    struct Slot {};
    struct ArraySlot {};
    struct Columns {
        std::vector<std::string> arrays;
    };
    using Meaning = std::variant<Expression, Slot, ArraySlot, Columns>;

    /// Known now, and folded into whatever reads it.
    void set_constant(const std::string& name, const Value& value)
    {
        set_expression(name, Expression(value));
    }
    /// The constants `device.name`, `device.compute_units` and so on.
    void set_device(const Device& device);
    /// Given at each evaluation: a parameter, `time`, `i`.
    void set_slot(const std::string& name) { meanings_.insert_or_assign(name, Slot{}); }
    /// Given at each evaluation. `x[i]` is a scalar by its flat index, and `len(x)` their number.
    void set_array(const std::string& name) { meanings_.insert_or_assign(name, ArraySlot{}); }
    /// `name[i]` is the list of element `i` of each of these arrays, as for a vector inside a struct.
    void set_columns(const std::string& name, std::vector<std::string> arrays)
    {
        meanings_.insert_or_assign(name, Columns{std::move(arrays)});
    }
    /// What `len(name)` gives where the name means nothing else.
    void set_length(const std::string& name, std::uint64_t length)
    {
        set_constant(length_name(name), length);
    }
    [[nodiscard]] static std::string length_name(const std::string& name) { return "len(" + name + ")"; }
    /// A derived value.
    void set_expression(const std::string& name, Expression value)
    {
        meanings_.insert_or_assign(name, std::move(value));
    }

    /// Null if there is no such name.
    [[nodiscard]] const Meaning* find(std::string_view name) const;
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::map<std::string, Meaning, std::less<>> meanings_;
};

/// An expression as parsed, before its names mean anything.
class Formula {
public:
    /// `where` is the place of the text's first character, or of the quote before it.
    [[nodiscard]] static Formula parse(std::string_view text, Location where = {});
    /// A value that needs no parsing, such as a number or a list in YAML.
    [[nodiscard]] static Formula constant(const Value& value, Location where = {});

    /// The names that it reads, each once, in the order written: "block", "device.name". Functions and loop
    /// variables are not among them. `pi`, `e`, `inf` and `nan` are, as a scope may give them other meanings.
    [[nodiscard]] std::vector<std::string> names() const;

    /// Throws, suggesting the nearest, on a name that is not in `known`, a field of `device` or a built-in
    /// constant. `context` completes "unknown name 'blok' in ...", as "a constraint" does.
    void check_names(std::span<const std::string> known, std::string_view context = {}) const;

    /// Throws as `check_names` does. Errors of arithmetic wait for evaluation, as a branch may never be
    /// taken.
    [[nodiscard]] Expression bind(const Scope& scope, std::string_view context = {}) const;
    /// The same for what a loop goes over, where a range never becomes a list.
    [[nodiscard]] Expression bind_sequence(const Scope& scope, std::string_view context = {}) const;

    [[nodiscard]] std::string text() const;
    [[nodiscard]] Location location() const;

    [[nodiscard]] const std::shared_ptr<const Node>& root() const { return root_; }

private:
    explicit Formula(std::shared_ptr<const Node> root) : root_(std::move(root)) {}
    std::shared_ptr<const Node> root_;
};

/// Whether the language keeps this word for itself (`and`, `for`, `true`), so that nothing can be named by
/// it.
[[nodiscard]] bool is_reserved_word(std::string_view name);

/// Text that parses back to `value`.
[[nodiscard]] std::string literal_of(const Value& value);

}  // namespace hone::detail
