#include "space/expr/arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

std::int64_t integer_power(std::int64_t base, std::int64_t exponent, const Node& at)
{
    std::int64_t result = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result))
            fail_overflow(at);
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            fail_overflow(at);
    }
    return result;
}

std::int64_t shifted(Op op, std::int64_t bits, std::int64_t count, const Node& at)
{
    if (count < 0)
        at.span.fail("cannot shift by a negative count");
    if (op == Op::shift_right || bits == 0)
        return bits >> std::min<std::int64_t>(count, 63);
    if (count > 63 || (bits << count) >> count != bits)
        fail_overflow(at);
    return bits << count;
}

}  // namespace

void fail_overflow(const Node& at)
{
    at.span.fail("integer overflow: the result does not fit in 64 bits");
}

void fail_division(const Node& at)
{
    throw DivisionByZero(at.span.describe("division by zero"));
}

void fail_operands(Op op, Operand left, Operand right, const Node& at)
{
    const bool has_array = left.kind == Operand::Kind::array || right.kind == Operand::Kind::array;
    at.span.fail(fmt::format("cannot apply '{}' to {} and {}{}", symbol_of(op), left.kind_name(),
                             right.kind_name(), has_array ? "; take one element, as in x[i]" : ""));
}

Operand power_of(Operand base, Operand exponent, const Node& at)
{
    if (base.is_whole() && exponent.is_whole() && exponent.integer >= 0)
        return Operand::of_int(integer_power(base.integer, exponent.integer, at));
    const double result = std::pow(base.number(), exponent.number());
    if (std::isfinite(result) || !std::isfinite(base.number()) || !std::isfinite(exponent.number()) ||
        IeeeArithmetic::is_on())
        return Operand::of_real(result);
    if (base.number() == 0)
        fail_division(at);
    at.span.fail(std::isnan(result) ? "a negative number has no fractional power"
                                    : "the power is too large for a float");
}

Operand apply_to_bits(Op op, Operand left, Operand right, const Node& at)
{
    if (!left.is_whole() || !right.is_whole())
        fail_operands(op, left, right, at);
    Operand result = left.kind == right.kind ? left : Operand();
    switch (op) {
    case Op::bit_and: result.integer = left.integer & right.integer; break;
    case Op::bit_or: result.integer = left.integer | right.integer; break;
    case Op::bit_xor: result.integer = left.integer ^ right.integer; break;
    default: result = Operand::of_int(shifted(op, left.integer, right.integer, at));
    }
    return result;
}

Operand apply_unary(Op op, Operand operand, const Node& at)
{
    if (!operand.is_number() || (op == Op::invert && !operand.is_whole()))
        at.span.fail(fmt::format("cannot apply '{}' to {}", symbol_of(op), operand.kind_name()));
    if (!operand.is_whole())
        return Operand::of_real(op == Op::negate ? -operand.real : operand.real);
    if (op == Op::negate)
        return apply_to_numbers(Op::subtract, Operand(), operand, at);
    return Operand::of_int(op == Op::invert ? ~operand.integer : operand.integer);
}

double divide_reals(Op op, double left, double right, const Node& at)
{
    if (right == 0 && !IeeeArithmetic::is_on())
        fail_division(at);
    if (right == 0)
        return op == Op::modulo ? std::fmod(left, right) : left / right;
    // fmod is exact, where flooring the rounded quotient would make 1 // 0.1 ten.
    const double truncated = std::fmod(left, right);
    const bool was_rounded_up = truncated != 0 && (truncated < 0) != (right < 0);
    if (op == Op::modulo)
        return was_rounded_up ? truncated + right : std::copysign(truncated, right);
    const double quotient = (left - truncated) / right - (was_rounded_up ? 1 : 0);
    if (quotient == 0)
        return std::copysign(0.0, left / right);
    return std::floor(quotient) + (quotient - std::floor(quotient) > 0.5 ? 1 : 0);
}

double true_quotient(std::int64_t left, std::int64_t right, const Node& at)
{
    if (right == 0)
        return divide_reals(Op::floor_divide, static_cast<double>(left), 0, at);
    const auto dividend = static_cast<double>(left);
    const auto divisor = static_cast<double>(right);
    if (std::abs(dividend) < 0x1p53 && std::abs(divisor) < 0x1p53)
        return dividend / divisor;
    return static_cast<double>(static_cast<long double>(left) / static_cast<long double>(right));
}

}  // namespace hone::detail
