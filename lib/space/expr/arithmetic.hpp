#pragma once

#include "space/expr/node.hpp"

// Python's arithmetic on 64-bit integers and doubles. It is inline since a reference runs it for every
// element of an array.

namespace hone::detail {

[[noreturn]] void fail_overflow(const Node& at);
[[noreturn]] void fail_division(const Node& at);
[[noreturn]] void fail_operands(Op op, Operand left, Operand right, const Node& at);

[[nodiscard]] Operand power_of(Operand base, Operand exponent, const Node& at);
[[nodiscard]] Operand apply_to_bits(Op op, Operand left, Operand right, const Node& at);
[[nodiscard]] Operand apply_unary(Op op, Operand operand, const Node& at);
/// Floor division or remainder.
[[nodiscard]] double divide_reals(Op op, double left, double right, const Node& at);
[[nodiscard]] double true_quotient(std::int64_t left, std::int64_t right, const Node& at);

/// Floor division or remainder.
[[nodiscard]] inline std::int64_t divide_integers(Op op, std::int64_t left, std::int64_t right,
                                                  const Node& at)
{
    if (right == 0)
        fail_division(at);
    if (right == -1 && left == INT64_MIN)
        return op == Op::modulo ? 0 : (fail_overflow(at), 0);
    const std::int64_t remainder = left % right;
    const bool was_rounded_up = remainder != 0 && (remainder < 0) != (right < 0);
    if (op == Op::modulo)
        return was_rounded_up ? remainder + right : remainder;
    return left / right - (was_rounded_up ? 1 : 0);
}

[[gnu::always_inline]] inline Operand apply_to_numbers(Op op, Operand left, Operand right, const Node& at)
{
    if (op >= Op::power)
        return op == Op::power ? power_of(left, right, at) : apply_to_bits(op, left, right, at);
    if (left.is_whole() && right.is_whole()) {
        std::int64_t result = 0;
        bool has_overflowed = false;
        switch (op) {
        case Op::add: has_overflowed = __builtin_add_overflow(left.integer, right.integer, &result); break;
        case Op::subtract:
            has_overflowed = __builtin_sub_overflow(left.integer, right.integer, &result);
            break;
        case Op::multiply:
            has_overflowed = __builtin_mul_overflow(left.integer, right.integer, &result);
            break;
        case Op::divide: return Operand::of_real(true_quotient(left.integer, right.integer, at));
        default: result = divide_integers(op, left.integer, right.integer, at);
        }
        if (has_overflowed)
            fail_overflow(at);
        return Operand::of_int(result);
    }
    switch (op) {
    case Op::add: return Operand::of_real(left.number() + right.number());
    case Op::subtract: return Operand::of_real(left.number() - right.number());
    case Op::multiply: return Operand::of_real(left.number() * right.number());
    case Op::divide:
        if (right.number() == 0)
            return Operand::of_real(divide_reals(Op::floor_divide, left.number(), right.number(), at));
        return Operand::of_real(left.number() / right.number());
    default: return Operand::of_real(divide_reals(op, left.number(), right.number(), at));
    }
}

/// `op` is one of the six that order and equate.
template <class T>
[[nodiscard]] bool compare_as(Op op, const T& left, const T& right)
{
    switch (op) {
    case Op::less: return left < right;
    case Op::less_equal: return left <= right;
    case Op::greater: return left > right;
    case Op::greater_equal: return left >= right;
    case Op::equal: return left == right;
    default: return left != right;
    }
}

[[nodiscard]] inline bool compare_numbers(Op op, Operand left, Operand right)
{
    if (left.is_whole() && right.is_whole())
        return compare_as(op, left.integer, right.integer);
    // A double cannot hold every integer, and Python compares exactly.
    const auto exact = [](Operand operand) {
        return operand.is_whole() ? static_cast<long double>(operand.integer) : operand.real;
    };
    return compare_as(op, exact(left), exact(right));
}

}  // namespace hone::detail
