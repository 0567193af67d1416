#include "space/expr/builtins.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "space/expr/arithmetic.hpp"
#include "space/expr/expression.hpp"
#include "space/expr/machine.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t any_count = SIZE_MAX;
/// What a call into the math library, or formatting a number, is worth.
constexpr std::size_t slow_call_steps = 4;

Operand checked_number(Operand operand, const Node& call)
{
    if (!operand.is_number())
        call.span.fail(fmt::format("{} takes a number, not {}", call.builtin->name, operand.kind_name()));
    return operand;
}

std::pair<Operand, Operand> two_numbers(Machine& machine, const Node& call)
{
    const Operand first = machine.evaluate(call[0]);
    const Operand second = machine.evaluate(call[1]);
    return {checked_number(first, call), checked_number(second, call)};
}

/// Python raises where C gives NaN or infinity for arguments that are neither.
Operand checked_real(double result, std::initializer_list<double> arguments, const Node& call)
{
    if (std::isfinite(result) || IeeeArithmetic::is_on())
        return Operand::of_real(result);
    for (const double argument : arguments)
        if (std::isnan(argument) || (std::isinf(argument) && std::isinf(result)))
            return Operand::of_real(result);
    call.span.fail(fmt::format("{}({}) has no finite value", call.builtin->name, fmt::join(arguments, ", ")));
}

template <double (*function)(double)>
Operand call_real(Machine& machine, const Node& call)
{
    const double argument = checked_number(machine.evaluate(call[0]), call).number();
    machine.charge(slow_call_steps, call);
    return checked_real(function(argument), {argument}, call);
}

template <double (*function)(double, double)>
Operand call_real_pair(Machine& machine, const Node& call)
{
    const auto [first, second] = two_numbers(machine, call);
    machine.charge(slow_call_steps, call);
    return checked_real(function(first.number(), second.number()), {first.number(), second.number()}, call);
}

Operand call_log(Machine& machine, const Node& call)
{
    if (call.children.size() == 1)
        return call_real<std::log>(machine, call);
    const auto log_of = [&](Operand operand) {
        return checked_real(std::log(operand.number()), {operand.number()}, call);
    };
    const auto [number, base] = two_numbers(machine, call);
    return machine.apply(Op::divide, log_of(number), log_of(base), call);
}

Operand as_integer(double whole, const Node& call)
{
    if (std::isnan(whole))
        call.span.fail("NaN is not an integer");
    if (whole < -0x1p63 || whole >= 0x1p63)
        fail_overflow(call);
    return Operand::of_int(static_cast<std::int64_t>(whole));
}

template <double (*function)(double)>
Operand call_rounding(Machine& machine, const Node& call)
{
    const Operand number = checked_number(machine.evaluate(call[0]), call);
    if (!std::isfinite(number.number()) && IeeeArithmetic::is_on())
        return number;
    return number.is_whole() ? Operand::of_int(number.integer) : as_integer(function(number.real), call);
}

template <class Number>
Number number_in_text(Machine& machine, const std::string& text, const Node& call)
{
    machine.charge(text.size(), call);
    std::string_view digits = trim(text);
    if (digits.starts_with('+') && !digits.starts_with("+-"))
        digits.remove_prefix(1);
    Number number{};
    const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc() || stop != digits.data() + digits.size())
        call.span.fail(fmt::format("{} cannot read '{}'", call.builtin->name, digits.substr(0, 40)));
    return number;
}

Operand call_int(Machine& machine, const Node& call)
{
    const Operand given = machine.evaluate(call[0]);
    if (given.kind == Operand::Kind::text)
        return Operand::of_int(number_in_text<std::int64_t>(machine, given.value->as_text(), call));
    return checked_number(given, call).is_whole() ? Operand::of_int(given.integer)
                                                  : as_integer(std::trunc(given.real), call);
}

Operand call_float(Machine& machine, const Node& call)
{
    const Operand given = machine.evaluate(call[0]);
    if (given.kind == Operand::Kind::text)
        return Operand::of_real(number_in_text<double>(machine, given.value->as_text(), call));
    return Operand::of_real(checked_number(given, call).number());
}

Operand call_str(Machine& machine, const Node& call)
{
    const Value value = machine.copy(machine.evaluate(call[0]), call);
    if (value.is_list())
        call.span.fail("str takes a number or text, not a list");
    machine.charge(8 * slow_call_steps, call);
    return machine.keep(value.is_bool() ? (value.as_bool() ? "True" : "False") : value.to_string());
}

/// To a multiple of 10^zeros, with ties going to the even one.
Operand round_to_tens(Machine& machine, Operand number, std::int64_t zeros, const Node& call)
{
    if (zeros > 18 && number.is_whole())
        return std::abs(number.number()) > 5e18 && zeros == 19 ? (fail_overflow(call), number) : Operand();
    const Operand unit = power_of(number.is_whole() ? Operand::of_int(10) : Operand::of_real(10),
                                  Operand::of_int(zeros), call);
    Operand count = machine.apply(Op::floor_divide, number, unit, call);
    const Operand twice_rest =
        machine.apply(Op::multiply, machine.apply(Op::modulo, number, unit, call), Operand::of_int(2), call);
    const bool is_odd = Machine::truth(machine.apply(Op::modulo, count, Operand::of_int(2), call), call);
    if (compare_numbers(is_odd ? Op::greater_equal : Op::greater, twice_rest, unit))
        count = machine.apply(Op::add, count, Operand::of_int(1), call);
    const Operand rounded = machine.apply(Op::multiply, count, unit, call);
    return number.is_whole() ? rounded : Operand::of_real(std::copysign(rounded.real, number.real));
}

Operand call_round(Machine& machine, const Node& call)
{
    if (call.children.size() == 1)
        return call_rounding<std::nearbyint>(machine, call);
    const auto [number, places] = two_numbers(machine, call);
    const auto digits =
        std::clamp<std::int64_t>(whole_number(places, "the number of digits", call[1]), -308, 400);
    if (!std::isfinite(number.number()))
        return number;
    if (digits < 0)
        return round_to_tens(machine, number, -digits, call);
    if (number.is_whole())
        return Operand::of_int(number.integer);
    // Printing rounds the exact binary value, where scaling by a power of ten would round twice.
    machine.charge(16 * slow_call_steps, call);
    return Operand::of_real(
        number_in_text<double>(machine, fmt::format("{:.{}f}", number.real, digits), call));
}

Operand call_abs(Machine& machine, const Node& call)
{
    const Operand number = checked_number(machine.evaluate(call[0]), call);
    if (!number.is_whole())
        return Operand::of_real(std::abs(number.real));
    return apply_unary(number.integer < 0 ? Op::negate : Op::plus, number, call);
}

Operand call_pow(Machine& machine, const Node& call)
{
    const auto [base, exponent] = two_numbers(machine, call);
    return power_of(base, exponent, call);
}

Operand call_gcd(Machine& machine, const Node& call)
{
    const auto [first, second] = two_numbers(machine, call);
    const auto magnitude = [&](Operand operand) {
        const auto bits = static_cast<std::uint64_t>(whole_number(operand, "an argument of gcd", call));
        return operand.integer < 0 ? -bits : bits;
    };
    const std::uint64_t divisor = std::gcd(magnitude(first), magnitude(second));
    if (divisor > INT64_MAX)
        fail_overflow(call);
    return Operand::of_int(static_cast<std::int64_t>(divisor));
}

template <bool multiplies_back>
Operand call_ceil_div(Machine& machine, const Node& call)
{
    const auto [number, unit] = two_numbers(machine, call);
    Operand count = machine.apply(Op::floor_divide, number, unit, call);
    if (!count.is_whole())
        count = as_integer(std::ceil(number.number() / unit.number()), call);
    else if (divide_integers(Op::modulo, number.integer, unit.integer, call) != 0)
        ++count.integer;
    return multiplies_back ? machine.apply(Op::multiply, count, unit, call) : count;
}

template <Op better>
Operand call_extreme(Machine& machine, const Node& call)
{
    std::optional<Operand> best;
    const auto consider = [&](Operand candidate) {
        if (!best || machine.compare(better, candidate, *best, call))
            best = candidate;
        return true;
    };
    if (call.children.size() == 1) {
        machine.for_each(call[0], consider);
    } else {
        for (const NodePtr& argument : call.children)
            consider(machine.evaluate(*argument));
    }
    if (!best)
        call.span.fail(fmt::format("an empty list has no {}", call.builtin->name));
    return *best;
}

template <Op op, int neutral>
Operand call_fold(Machine& machine, const Node& call)
{
    Operand total = call.children.size() == 2 ? machine.evaluate(call[1]) : Operand::of_int(neutral);
    machine.for_each(call[0], [&](Operand item) {
        const bool are_numbers = total.is_number() && item.is_number();
        total = are_numbers ? apply_to_numbers(op, total, item, call) : machine.apply(op, total, item, call);
        return true;
    });
    return total;
}

/// `all` goes on while elements are true, and `any` while they are false.
template <bool usual>
Operand call_quantifier(Machine& machine, const Node& call)
{
    const bool has_ended =
        machine.for_each(call[0], [&](Operand item) { return Machine::truth(item, call) == usual; });
    return Operand::of_bool(has_ended == usual);
}

Operand call_len(Machine& machine, const Node& call)
{
    const auto range = machine.range_of(call[0]);
    const std::uint64_t length = range ? range->count : machine.length(machine.evaluate(call[0]), call);
    if (length > INT64_MAX)
        fail_overflow(call);
    return Operand::of_int(static_cast<std::int64_t>(length));
}

Operand call_sorted(Machine& machine, const Node& call)
{
    Value::List items = machine.collect(call[0]);
    // Unlike std::sort, this stays in bounds when NaN breaks the order.
    std::stable_sort(items.begin(), items.end(), [&](const Value& left, const Value& right) {
        machine.charge(slow_call_steps, call);
        return machine.compare(Op::less, Operand::of(left), Operand::of(right), call);
    });
    return machine.keep(std::move(items));
}

template <int category>
Operand call_classify(Machine& machine, const Node& call)
{
    return Operand::of_bool(std::fpclassify(checked_number(machine.evaluate(call[0]), call).number()) ==
                            category);
}

constexpr Builtin builtins[]{
    {"range", 1, 3, [](Machine& machine, const Node& call) { return machine.keep(machine.collect(call)); }},
    {"list", 1, 1, [](Machine& machine, const Node& call) { return machine.keep(machine.collect(call[0])); }},
    {"bool", 1, 1,
     [](Machine& machine, const Node& call) { return Operand::of_bool(machine.is_true(call[0])); }},
    {"len", 1, 1, call_len},
    {"min", 1, any_count, call_extreme<Op::less>},
    {"max", 1, any_count, call_extreme<Op::greater>},
    {"sum", 1, 2, call_fold<Op::add, 0>},
    {"prod", 1, 1, call_fold<Op::multiply, 1>},
    {"all", 1, 1, call_quantifier<true>},
    {"any", 1, 1, call_quantifier<false>},
    {"sorted", 1, 1, call_sorted},
    {"int", 1, 1, call_int},
    {"float", 1, 1, call_float},
    {"str", 1, 1, call_str},
    {"abs", 1, 1, call_abs},
    {"pow", 2, 2, call_pow},
    {"gcd", 2, 2, call_gcd},
    {"round", 1, 2, call_round},
    {"ceil", 1, 1, call_rounding<std::ceil>},
    {"floor", 1, 1, call_rounding<std::floor>},
    {"trunc", 1, 1, call_rounding<std::trunc>},
    {"ceil_div", 2, 2, call_ceil_div<false>},
    {"round_up", 2, 2, call_ceil_div<true>},
    {"sqrt", 1, 1, call_real<std::sqrt>},
    {"exp", 1, 1, call_real<std::exp>},
    {"expm1", 1, 1, call_real<std::expm1>},
    {"log", 1, 2, call_log},
    {"log1p", 1, 1, call_real<std::log1p>},
    {"log2", 1, 1, call_real<std::log2>},
    {"log10", 1, 1, call_real<std::log10>},
    {"sin", 1, 1, call_real<std::sin>},
    {"cos", 1, 1, call_real<std::cos>},
    {"tan", 1, 1, call_real<std::tan>},
    {"asin", 1, 1, call_real<std::asin>},
    {"acos", 1, 1, call_real<std::acos>},
    {"atan", 1, 1, call_real<std::atan>},
    {"sinh", 1, 1, call_real<std::sinh>},
    {"cosh", 1, 1, call_real<std::cosh>},
    {"tanh", 1, 1, call_real<std::tanh>},
    {"erf", 1, 1, call_real<std::erf>},
    {"fabs", 1, 1, call_real<std::fabs>},
    {"atan2", 2, 2, call_real_pair<std::atan2>},
    {"hypot", 2, 2, call_real_pair<std::hypot>},
    {"fmod", 2, 2, call_real_pair<std::fmod>},
    {"copysign", 2, 2, call_real_pair<std::copysign>},
    {"isnan", 1, 1, call_classify<FP_NAN>},
    {"isinf", 1, 1, call_classify<FP_INFINITE>},
};

}  // namespace

const Builtin* find_builtin(std::string_view name)
{
    for (const Builtin& builtin : builtins)
        if (builtin.name == name)
            return &builtin;
    return nullptr;
}

std::vector<std::string> builtin_names()
{
    std::vector<std::string> names;
    for (const Builtin& builtin : builtins)
        names.emplace_back(builtin.name);
    return names;
}

}  // namespace hone::detail
