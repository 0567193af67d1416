#include "space/expr/expression.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "space/expr/machine.hpp"
#include "space/expr/watch.hpp"

namespace hone::detail {
namespace {

/// Of `evaluate_each` as a whole: some minutes on one core.
constexpr double max_steps_for_array = 1e11;
/// The work that a thread takes at a time, about a millisecond's.
constexpr double steps_per_share = 250'000;
constexpr unsigned max_threads = 32;

std::size_t values_held_by(const Node& node, bool is_root)
{
    // The root is counted even if it is shared, since whoever evaluates it gets a copy.
    std::size_t values =
        node.value && (is_root || node.value.use_count() == 1) ? weight_of(*node.value, node) - 1 : 0;
    for (const NodePtr& child : node.children)
        values += values_held_by(*child, false);
    return values;
}

template <class T>
const T& input_named(const Named<T>& given, const Node& node)
{
    const T* found = given.find(node.name);
    if (found == nullptr)
        node.span.fail(fmt::format("'{}' has no value here", node.name));
    return *found;
}

Allowance allowance_for(const TreeInputs& inputs, const Named<Array>& arrays)
{
    Allowance allowance;
    for (const auto& [name, node] : inputs.arrays)
        allowance.add_input(input_named(arrays, *node));
    return allowance;
}

std::vector<Operand> registers_for(const TreeInputs& inputs, const Named<Value>& values,
                                   const Named<Array>& arrays)
{
    std::vector<Operand> registers(inputs.register_count);
    for (const auto& [name, node] : inputs.slots)
        registers[node->place] = Operand::of(input_named(values, *node));
    for (const auto& [name, node] : inputs.arrays)
        registers[node->place] = {.kind = Operand::Kind::array, .array = &input_named(arrays, *node)};
    return registers;
}

/// Evaluates one expression for each scalar of an array.
class ArrayFiller {
public:
    ArrayFiller(const Node& root, std::vector<Operand> registers, const Allowance& allowance,
                const Node* index, Array& result)
        : root_(root), registers_(std::move(registers)), allowance_(allowance), index_(index),
          result_(result), count_(result.scalar_count())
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
        check_total(steps_each * static_cast<double>(count_));
        const double max_steps_each = std::max(steps_each, steps_of_last());
        const double steps = max_steps_each * static_cast<double>(count_);
        share_ = static_cast<std::size_t>(std::max(1.0, steps_per_share / max_steps_each));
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
    /// In a running sum, the first element says little about the others.
    double steps_of_last()
    {
        try {
            return fill(count_ - 1, count_);
        } catch (const InputError&) {
            return 0;  // it is reported in its turn, unless an earlier element fails
        }
    }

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
        const EvaluationWatch watch(
            [this](double) { return keep_going_(static_cast<double>(done_) / static_cast<double>(count_)); });
        Machine machine;
        machine.registers = registers_;
        double steps = 0;
        // Shares are shorter than the time between reports, so each goes on from the count of all.
        double next_result = steps_per_report - std::fmod(steps_taken_, steps_per_report);
        std::size_t index = first;
        try {
            for (; index < end && steps <= max_steps_for_array; ++index) {
                if (index_ != nullptr)
                    machine.registers[index_->place] = Operand::of_int(static_cast<std::int64_t>(index));
                machine.restart(allowance_);
                store(index, machine.evaluate(root_));
                steps += static_cast<double>(allowance_.steps - machine.steps_left() + root_.size);
                if (steps >= next_result) {
                    EvaluationWatch::report();
                    next_result = steps + steps_per_report;
                }
            }
        } catch (const DivisionByZero& error) {
            throw DivisionByZero(with_index(error, index));
        } catch (const InputError& error) {
            throw InputError(with_index(error, index));
        }
        done_ += end - first;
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
    std::vector<Operand> registers_;
    Allowance allowance_;
    const Node* index_;  ///< null if the expression does not read it
    Array& result_;
    std::size_t count_;
    std::size_t share_ = 1;
    const EvaluationWatch::KeepGoing keep_going_ = EvaluationWatch::current();
    std::atomic<std::size_t> next_ = 1;
    std::atomic<std::size_t> done_ = 0;
    std::atomic<double> steps_taken_ = 0;
    std::atomic<bool> has_failed_ = false;
    std::mutex mutex_;
    std::exception_ptr error_;
    std::size_t failed_share_ = 0;
};

}  // namespace

struct Expression::State {
    NodePtr root;
    TextSpan origin;  ///< the root's own may lie in an expression that this one names
    TreeInputs inputs;
    std::vector<std::string> slots;
    std::vector<std::string> arrays;
    std::optional<Allowance> allowance;  ///< once arrays are folded, that of all that it read before
};

Expression::Expression(const Value& value, Location where)
{
    const auto source = std::make_shared<const FormulaText>(FormulaText{literal_of(value), std::move(where)});
    const NodePtr root = make_constant(value, {source, 0, source->text.size()});
    *this = Expression(root, root->span);
}

Expression::Expression(const NodePtr& root, const TextSpan& origin, const Allowance* allowance)
{
    State state{root, origin, inputs_of(*root)};
    if (allowance != nullptr)
        state.allowance = *allowance;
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
    Machine machine;
    machine.restart(state_->allowance.value_or(allowance_for(state_->inputs, arrays)));
    machine.registers = registers_for(state_->inputs, values, arrays);
    return machine.copy(machine.evaluate(*root()), *root());
}

Expression Expression::folded_with(const Named<Array>& arrays) const
{
    if (state_->arrays.empty())
        return *this;
    const IeeeArithmetic ieee;
    const Allowance allowance = allowance_for(state_->inputs, arrays);
    return {fold_arrays(*root(), arrays, allowance), state_->origin, &allowance};
}

std::size_t Expression::values_held() const
{
    return values_held_by(*root(), true);
}

void Expression::evaluate_each(Array& result, std::string_view index_name, const Named<Array>& arrays,
                               const Named<Value>& values) const
{
    Named<Value> with_index = values;
    with_index.set(index_name, 0);
    const Expression folded = folded_with(arrays);
    const auto& slots = folded.state_->inputs.slots;
    const auto index = slots.find(std::string(index_name));
    ArrayFiller(*folded.root(), registers_for(folded.state_->inputs, with_index, arrays),
                folded.state_->allowance.value_or(Allowance{}),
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
