#include "routines/sum/problem.hpp"

#include <cmath>

#include <fmt/format.h>

#include "plan/routine.hpp"

namespace hone::detail {

SumProblem SumProblem::of(const Variables& variables, bool is_dot)
{
    const std::uint64_t n = size_variable(variables, "n");
    if (n > std::uint64_t{1} << 40)
        throw InputError(fmt::format("'n' must be at most 2^40, not {}", n));
    const Value& bound = variables.at("max_error");
    if (!bound.is_number() || bound.is_bool() || !std::isfinite(bound.as_float()) || bound.as_float() < 0)
        throw InputError(
            fmt::format("'max_error' must be a finite number from 0 up, not {}", bound.to_string()));
    return {is_dot, n, single_or_double(variables), bound.as_float()};
}

Variables SumProblem::variables() const
{
    return {{"n", n}, {"precision", scalar == Scalar::f32 ? "single" : "double"}, {"max_error", max_error}};
}

}  // namespace hone::detail
