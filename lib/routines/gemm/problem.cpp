#include "routines/gemm/problem.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/array.hpp"
#include "base/text.hpp"
#include "plan/routine.hpp"

namespace hone::detail {
namespace {

void check_factor(const char* name, std::complex<double> factor, const GemmTypes& types)
{
    const double largest = types.sum.scalar == Scalar::f64 ? std::numeric_limits<double>::max()
                                                           : std::numeric_limits<float>::max();
    const auto fits = [&](double part) { return std::abs(part) <= largest; };
    if (!fits(factor.real()) || !fits(factor.imag()))
        throw InputError(fmt::format("{} must be finite in precision '{}'", name, types.name));
    if (factor.imag() != 0 && types.sum.lanes == 1)
        throw InputError(fmt::format("{} must be real in precision '{}'", name, types.name));
    if (!is_float(types.sum.scalar) && convert_scalar<std::int32_t>(factor.real()) != factor.real())
        throw InputError(
            fmt::format("{} must be a 32-bit integer in precision 'int8', not {}", name, factor.real()));
}

std::complex<double> factor_variable(const Variables& variables, const std::string& name)
{
    const Value& value = variables.at(name);
    if (value.is_number())
        return value.as_float();
    if (!value.is_list() || value.as_list().size() != 2 ||
        !std::ranges::all_of(value.as_list(), &Value::is_number))
        throw InputError(
            fmt::format("'{}' must be a number or [real, imaginary], not {}", name, value.to_string()));
    return {value.as_list()[0].as_float(), value.as_list()[1].as_float()};
}

Value factor_value(std::complex<double> factor)
{
    return factor.imag() == 0 ? Value(factor.real()) : Value(Value::List{factor.real(), factor.imag()});
}

GemmPrecision precision_variable(const Variables& variables)
{
    std::vector<std::string> names;
    for (const GemmTypes& types : gemm_types())
        names.push_back(types.name);
    const std::string name = variables.at("precision").to_string();
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
        throw InputError(fmt::format("'precision' is one of {}, not '{}'{}", join(names, ", "), name,
                                     did_you_mean(name, names)));
    return static_cast<GemmPrecision>(found - names.begin());
}

}  // namespace

const std::vector<GemmTypes>& gemm_types()
{
    using enum Scalar;
    static const std::vector<GemmTypes> types{
        {"half", {f16}, {f32}, {f16}},
        {"single", {f32}, {f32}, {f32}},
        {"double", {f64}, {f64}, {f64}},
        {"int8", {i8}, {i32}, {i32}},
        {"complex64", {f32, 2}, {f32, 2}, {f32, 2}},
        {"complex128", {f64, 2}, {f64, 2}, {f64, 2}},
    };
    return types;
}

bool holds_whole_vectors(const GemmOperand& operand, std::uint64_t columns, std::uint64_t elements)
{
    return !operand.is_misaligned &&
           (operand.offset | operand.pitch | operand.stride | columns) % elements == 0;
}

DataType GemmProblem::type_of(const GemmOperand& a_or_b) const
{
    return a_or_b.is_real ? DataType{types().stored.scalar} : types().stored;
}

void GemmProblem::make_dense()
{
    const auto place = [&](GemmOperand& operand, std::uint64_t rows, std::uint64_t columns) {
        operand.offset = 0;
        operand.pitch = operand.is_transposed ? rows : columns;
        operand.stride = batch > 1 ? rows * columns : 0;
    };
    place(a, m, k);
    place(b, k, n);
    place(c, m, n);
    place(d, m, n);
}

void GemmProblem::check() const
{
    for (const auto& [name, size] : {std::pair{"m", m}, {"n", n}, {"k", k}, {"batch", batch}})
        if (size > longest_gemm_side)
            throw InputError(fmt::format("{} is {}, and may be at most {}", name, size, longest_gemm_side));
    check_factor("alpha", alpha, types());
    check_factor("beta", beta, types());
}

Variables GemmProblem::variables() const
{
    return {{"m", m},
            {"n", n},
            {"k", k},
            {"batch", batch},
            {"precision", types().name},
            {"transpose_a", a.is_transposed},
            {"transpose_b", b.is_transposed},
            {"alpha", factor_value(alpha)},
            {"beta", factor_value(beta)}};
}

GemmProblem gemm_problem_of(const Variables& variables)
{
    GemmProblem problem{.precision = precision_variable(variables),
                        .m = size_variable(variables, "m", 1),
                        .n = size_variable(variables, "n", 1),
                        .k = size_variable(variables, "k"),
                        .batch = size_variable(variables, "batch", 1),
                        .a = {.is_transposed = flag_variable(variables, "transpose_a")},
                        .b = {.is_transposed = flag_variable(variables, "transpose_b")},
                        .alpha = factor_variable(variables, "alpha"),
                        .beta = factor_variable(variables, "beta")};
    problem.check();
    problem.make_dense();
    return problem;
}

GemmSide left_side(const GemmProblem& problem)
{
    return {problem.a, problem.m, problem.k, problem.a.stride == 0 ? 1 : problem.batch,
            !problem.a.is_transposed};
}

GemmSide right_side(const GemmProblem& problem)
{
    return {problem.b, problem.n, problem.k, problem.b.stride == 0 ? 1 : problem.batch,
            problem.b.is_transposed};
}

}  // namespace hone::detail
