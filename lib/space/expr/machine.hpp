#pragma once

#include <forward_list>
#include <optional>

#include "space/expr/node.hpp"

namespace hone::detail {

/// Between two reports to an EvaluationWatch.
constexpr std::int64_t steps_per_report = 1'000'000;

/// What one evaluation may take.
struct Allowance {
    std::int64_t steps = 50'000'000;  ///< about half a second's work
    std::size_t list_items = 1'000'000;

    /// A reference may go over an input a few times for one element, as a reduction does, or sort it.
    void add_input(const Array& array);
};

/// Whole numbers in equal steps.
struct Progression {
    std::int64_t start = 0;
    std::int64_t step = 1;
    std::uint64_t count = 0;

    [[nodiscard]] static Progression between(std::int64_t start, std::int64_t stop, std::int64_t step);
    [[nodiscard]] std::int64_t at(std::uint64_t index) const
    {
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(start) +
                                         index * static_cast<std::uint64_t>(step));
    }
};

/// Refers to a function that takes each element of a sequence and returns whether to go on. Unlike
/// std::function it never allocates.
class ElementSink {
public:
    template <class Function>
    ElementSink(const Function& function)
        : function_(&function), call_([](const void* target, Operand element) {
              return (*static_cast<const Function*>(target))(element);
          })
    {
    }

    bool operator()(Operand element) const { return call_(function_, element); }

private:
    const void* function_;
    bool (*call_)(const void*, Operand);
};

/// Evaluates bound nodes, on one thread. It owns the lists and text that it makes, and counts its work.
/// Each function's `at` is the node to blame.
class Machine {
public:
    /// Slots, arrays and loop variables, by their nodes' places.
    std::vector<Operand> registers;

    explicit Machine(std::size_t register_count = 0) : registers(register_count) {}

    /// Frees what earlier evaluations made, and allows the next this much.
    void restart(const Allowance& allowance)
    {
        made_.clear();
        steps_left_ = allowance.steps;
        checkpoint_ = steps_left_ - steps_per_report;
        max_list_items_ = allowance.list_items;
        values_made_ = 0;
    }

    [[nodiscard]] Operand evaluate(const Node& node)
    {
        if (node.op == Op::constant)
            return node.operand;
        return node.op <= Op::local ? registers[node.place] : evaluate_compound(node);
    }
    [[nodiscard]] bool is_true(const Node& node) { return truth(evaluate(node), node); }
    [[nodiscard]] static bool truth(Operand operand, const Node& at);

    /// Gives each element of a sequence to `sink`, making no list for a range or a generator. False if the
    /// sink stopped it.
    bool for_each(const Node& sequence, ElementSink sink);
    /// Nothing unless the node is a call of `range`.
    [[nodiscard]] std::optional<Progression> range_of(const Node& node);
    [[nodiscard]] Value::List collect(const Node& sequence);

    /// The same for any values as the operators of those names.
    [[nodiscard]] Operand apply(Op op, Operand left, Operand right, const Node& at);
    [[nodiscard]] bool compare(Op op, Operand left, Operand right, const Node& at);
    [[nodiscard]] std::size_t length(Operand sequence, const Node& at);

    /// A copy to keep.
    [[nodiscard]] Value copy(Operand operand, const Node& at);
    [[nodiscard]] Operand keep(Value value) { return Operand::of(made_.emplace_front(std::move(value))); }

    [[nodiscard]] std::int64_t steps_left() const { return steps_left_; }
    void charge(std::size_t steps, const Node& at)
    {
        steps_left_ -= static_cast<std::int64_t>(steps);
        if (steps_left_ < checkpoint_)
            pass_checkpoint(at);
    }
    /// Throws if a list or text may not be this long.
    void check_length(double length, const Node& at) const;

private:
    void pass_checkpoint(const Node& at);
    [[nodiscard]] Operand evaluate_compound(const Node& node);
    [[nodiscard]] Operand evaluate_rare(const Node& node);
    [[nodiscard]] bool evaluate_chain(const Node& node);
    bool run_clauses(const Node& comprehension, std::size_t first, ElementSink sink);
    bool for_each_in(Operand sequence, const Node& at, ElementSink sink);

    [[nodiscard]] Operand combine_sequences(Op op, Operand left, Operand right, const Node& at);
    [[nodiscard]] bool compare_sequences(Op op, Operand left, Operand right, const Node& at);
    [[nodiscard]] bool has_member(Operand sequence, Operand wanted, const Node& at);
    [[nodiscard]] bool evaluate_membership(const Node& node);
    [[nodiscard]] Operand element(Operand sequence, Operand index, const Node& at);
    [[nodiscard]] Operand slice(const Node& node);
    /// Text's characters, as a list.
    [[nodiscard]] Operand characters(Operand text, const Node& at);
    /// Accounts for making this many values.
    void charge_values(std::size_t count, const Node& at);

    std::forward_list<Value> made_;
    std::int64_t steps_left_ = Allowance{}.steps;
    std::int64_t checkpoint_ = steps_left_ - steps_per_report;  ///< never below 0
    std::size_t max_list_items_ = Allowance{}.list_items;
    std::size_t values_made_ = 0;
};

/// Folds each part of a bound tree that reads these arrays and no slot.
[[nodiscard]] NodePtr fold_arrays(const Node& root, const Named<Array>& arrays, const Allowance& allowance);

/// The values in it, with text counted by the room that it takes. Throws if lists nest too deep.
[[nodiscard]] std::size_t weight_of(const Value& value, const Node& at, std::size_t depth = 0);

/// Throws unless it is an integer or a boolean. `what` names it in the message.
[[nodiscard]] std::int64_t whole_number(Operand operand, std::string_view what, const Node& at);

}  // namespace hone::detail
