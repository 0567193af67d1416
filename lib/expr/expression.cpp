#include "expr/expression.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "expr/ieee_arithmetic.hpp"
#include "expr/inputs.hpp"
#include "expr/machine.hpp"

namespace hone::detail {
namespace {

/// A reference may go over its inputs a few times for one element, as a reduction does.
constexpr std::int64_t steps_per_input_scalar = 100;
/// Of `evaluate_each` as a whole: some minutes on one core.
constexpr double max_steps_for_array = 1e11;
/// The work that a thread takes at a time, about a millisecond's.
constexpr double steps_per_share = 250'000;
constexpr unsigned max_threads = 32;

void add_inputs(const Node& node, TreeInputs& inputs)
{
    inputs.register_count = std::max(inputs.register_count, node.place + 1);
    if (node.op == Op::slot || node.op == Op::array)
        (node.op == Op::slot ? inputs.slots : inputs.arrays).emplace(node.name, &node);
    for (const NodePtr& child : node.children)
        add_inputs(*child, inputs);
}

template <class T>
const T& input_named(const Named<T>& given, const Node& node)
{
    const T* found = given.find(node.name);
    if (found == nullptr)
        node.span.fail(fmt::format("'{}' has no value here", node.name));
    return *found;
}

/// The registers and the allowance of work for one evaluation.
struct Loaded {
    std::vector<Operand> registers;
    std::int64_t steps = max_evaluation_steps;
};

Loaded load(const TreeInputs& inputs, const Named<Value>& values, const Named<Array>& arrays)
{
    Loaded loaded{std::vector<Operand>(inputs.register_count)};
    for (const auto& [name, node] : inputs.slots)
        loaded.registers[node->place] = Operand::of(input_named(values, *node));
    for (const auto& [name, node] : inputs.arrays) {
        const Array& array = input_named(arrays, *node);
        loaded.registers[node->place] = {.kind = Operand::Kind::array, .array = &array};
        loaded.steps += steps_per_input_scalar * static_cast<std::int64_t>(array.scalar_count());
    }
    return loaded;
}

/// Evaluates one expression for each scalar of an array.
class ArrayFiller {
public:
    ArrayFiller(const Node& root, Loaded loaded, const Node* index, Array& result)
        : root_(root), loaded_(std::move(loaded)), index_(index), result_(result),
          count_(result.scalar_count())
    {
    }

    void run()
    {
        if (count_ == 0)
            return;
        const double steps_each = fill(0, 1);
        if (index_ == nullptr) {
            with_scalar(result_.type.scalar,
                        [&]<class T>(T) { std::ranges::fill(result_.as<T>(), T(result_.as<T>()[0])); });
            return;
        }
        const double steps = steps_each * static_cast<double>(count_);
        check_total(steps);
        share_ = static_cast<std::size_t>(std::max(1.0, steps_per_share / steps_each));
        const double threads = std::min<double>(steps / (8 * steps_per_share),
                                                std::min(std::thread::hardware_concurrency(), max_threads));
        std::vector<std::future<void>> others;
        for (int thread = 1; thread < threads; ++thread)
            others.push_back(std::async(std::launch::async | std::launch::deferred, [this] { work(); }));
        work();
        for (std::future<void>& other : others)
            other.get();
        if (error_)
            std::rethrow_exception(error_);
    }

private:
    void check_total(double steps) const
    {
        if (steps > max_steps_for_array) {
            root_.span.fail(
                fmt::format("evaluating this for {} elements would take too long; use a smaller size, a "
                            "kernel or a file",
                            count_));
        }
    }

    void work()
    {
        for (std::size_t first = 0; !has_failed_ && (first = next_.fetch_add(share_)) < count_;) {
            try {
                const double steps = fill(first, std::min(first + share_, count_));
                check_total(steps_taken_.fetch_add(steps) + steps);
            } catch (...) {
                // Shares are taken in order and finished, so the error kept is the same on every run.
                const std::lock_guard lock(mutex_);
                if (!error_ || first < failed_share_) {
                    error_ = std::current_exception();
                    failed_share_ = first;
                }
                has_failed_ = true;
            }
        }
    }

    /// Returns the steps taken.
    double fill(std::size_t first, std::size_t end)
    {
        const IeeeArithmetic ieee;
        Machine machine;
        machine.registers = loaded_.registers;
        double steps = 0;
        std::size_t index = first;
        try {
            for (; index < end && steps <= max_steps_for_array; ++index) {
                if (index_ != nullptr)
                    machine.registers[index_->place] = Operand::of_int(static_cast<std::int64_t>(index));
                machine.restart(loaded_.steps);
                store(index, machine.evaluate(root_));
                steps += static_cast<double>(loaded_.steps - machine.steps_left() + root_.size);
            }
        } catch (const DivisionByZero& error) {
            throw DivisionByZero(with_index(error, index));
        } catch (const InputError& error) {
            throw InputError(with_index(error, index));
        }
        return steps;
    }

    void store(std::size_t index, Operand value)
    {
        if (!value.is_number())
            root_.span.fail(fmt::format("expected a number for each element, not {}", value.kind_name()));
        if (!std::isfinite(value.number()) && !is_float(result_.type.scalar))
            root_.span.fail(fmt::format("this gives {}, which no integer type holds", value.number()));
        with_scalar(result_.type.scalar, [&]<class T>(T) {
            result_.as<T>()[index] =
                value.is_whole() ? convert_scalar<T>(value.integer) : convert_scalar<T>(value.real);
        });
    }

    [[nodiscard]] std::string with_index(const InputError& error, std::size_t index) const
    {
        std::string message = error.what();
        if (index_ != nullptr)
            message.insert(std::min(message.find('\n'), message.size()),
                           fmt::format(" (at {} = {})", index_->name, index));
        return message;
    }

    const Node& root_;
    Loaded loaded_;
    const Node* index_;  ///< null if the expression does not read it
    Array& result_;
    std::size_t count_;
    std::size_t share_ = 1;
    std::atomic<std::size_t> next_ = 1;
    std::atomic<double> steps_taken_ = 0;
    std::atomic<bool> has_failed_ = false;
    std::mutex mutex_;
    std::exception_ptr error_;
    std::size_t failed_share_ = 0;
};

NodePtr lone_constant(const Value& value, Location where)
{
    const auto source = std::make_shared<const FormulaText>(FormulaText{literal_of(value), std::move(where)});
    return make_constant(value, {source, 0, source->text.size()});
}

}  // namespace

TreeInputs inputs_of(const Node& root)
{
    TreeInputs inputs;
    add_inputs(root, inputs);
    return inputs;
}

struct Expression::State {
    NodePtr root;
    TextSpan origin;  ///< the root's own may lie in an expression that this one names
    TreeInputs inputs;
    std::vector<std::string> slots;
    std::vector<std::string> arrays;
};

Expression::Expression(const Value& value, Location where)
{
    const NodePtr root = lone_constant(value, std::move(where));
    *this = Expression(root, root->span);
}

Expression::Expression(const NodePtr& root, const TextSpan& origin)
{
    State state{root, origin, inputs_of(*root)};
    for (const auto& slot : state.inputs.slots)
        state.slots.push_back(slot.first);
    for (const auto& array : state.inputs.arrays)
        state.arrays.push_back(array.first);
    state_ = std::make_shared<const State>(std::move(state));
}

const std::vector<std::string>& Expression::slots() const
{
    return state_->slots;
}

const std::vector<std::string>& Expression::arrays() const
{
    return state_->arrays;
}

Value Expression::evaluate(const Named<Value>& values, const Named<Array>& arrays) const
{
    Loaded loaded = load(state_->inputs, values, arrays);
    Machine machine;
    machine.registers = std::move(loaded.registers);
    machine.restart(loaded.steps);
    return machine.copy(machine.evaluate(*root()), *root());
}

void Expression::evaluate_each(Array& result, std::string_view index_name, const Named<Array>& arrays,
                               const Named<Value>& values) const
{
    Named<Value> with_index = values;
    with_index.set(index_name, 0);
    const auto& slots = state_->inputs.slots;
    const auto index = slots.find(std::string(index_name));
    ArrayFiller(*root(), load(state_->inputs, with_index, arrays),
                index != slots.end() ? index->second : nullptr, result)
        .run();
}

std::string Expression::text() const
{
    return state_->origin.text();
}

Location Expression::location() const
{
    return state_->origin.location();
}

const NodePtr& Expression::root() const
{
    return state_->root;
}

}  // namespace hone::detail
