#include "routines/fft/problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/routine.hpp"

namespace hone::detail {
namespace {

Shape read_fft_shape(const Value& value)
{
    if (!value.is_list())
        throw InputError(
            fmt::format("'shape' must be a list of sides, such as [16, 1024], not {}", value.to_string()));
    if (value.as_list().empty())
        throw InputError("'shape' is empty: an FFT needs at least one side");
    Shape shape;
    std::uint64_t elements = 1;
    for (const Value& side : value.as_list()) {
        const std::string name = fmt::format("shape[{}]", shape.size());
        shape.push_back(size_variable({{name, side}}, name, 1));
        if (shape.back() > max_fft_elements / elements)
            throw InputError(
                fmt::format("the shape {} has more than 2^31 elements, which is the most for one FFT",
                            value.to_string()));
        elements *= shape.back();
    }
    return shape;
}

std::vector<std::size_t> read_fft_axes(const Value& value, std::size_t rank)
{
    std::vector<std::size_t> axes;
    if (value == Value("all")) {
        axes.resize(rank);
        std::iota(axes.begin(), axes.end(), 0);
        return axes;
    }
    if (!value.is_list() || value.as_list().empty())
        throw InputError(fmt::format(
            "'axes' must be all, or a list of at least one axis, such as [1], not {}", value.to_string()));
    for (const Value& axis : value.as_list()) {
        if (!axis.is_int() || axis.as_int() < 0 || axis.as_int() >= static_cast<std::int64_t>(rank))
            throw InputError(fmt::format("axis {} is out of range: the shape's axes are numbered 0 to {}",
                                         axis.to_string(), rank - 1));
        if (std::ranges::count(axes, axis.as_int()) > 0)
            throw InputError(fmt::format("axis {} is repeated in {}", axis.as_int(), value.to_string()));
        axes.push_back(axis.as_int());
    }
    return axes;
}

/// In the order of FftNorm.
const std::vector<std::string>& fft_norm_names()
{
    static const std::vector<std::string> names{"backward", "ortho", "forward", "none"};
    return names;
}

FftNorm read_fft_norm(const std::string& name)
{
    const std::vector<std::string>& names = fft_norm_names();
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
        throw InputError(fmt::format("'norm' is backward, ortho, forward or none, not '{}'{}", name,
                                     did_you_mean(name, names)));
    return static_cast<FftNorm>(found - names.begin());
}

}  // namespace

Shape FftProblem::spectrum_shape() const
{
    Shape spectrum = shape;
    if (real_axis)
        spectrum[*real_axis] = shape[*real_axis] / 2 + 1;
    return spectrum;
}

std::vector<FftAxis> FftProblem::long_axes() const
{
    std::vector<FftAxis> found;
    std::uint64_t inner = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; inner *= shape[axis])
        if (shape[axis] > 1 && std::ranges::binary_search(axes, axis))
            found.push_back({shape[axis], inner});
    return found;
}

std::uint64_t FftProblem::transform_size() const
{
    std::uint64_t size = 1;
    for (const std::size_t axis : axes)
        size *= shape[axis];
    return size;
}

long double FftProblem::scale() const
{
    const auto size = static_cast<long double>(transform_size());
    if (norm == FftNorm::ortho)
        return 1 / std::sqrt(size);
    return norm == (is_inverse ? FftNorm::backward : FftNorm::forward) ? 1 / size : 1;
}

double FftProblem::error_bound() const
{
    if (is_double)
        return 1e-13;
    return needs_bluestein(transform_size()) ? 2e-6 : 1e-6;
}

Variables FftProblem::variables() const
{
    Value::List listed;
    for (const std::size_t axis : axes)
        if (real_axis != axis)
            listed.emplace_back(axis);
    if (real_axis)
        listed.emplace_back(*real_axis);
    const bool is_all = axes.size() == shape.size() && real_axis.value_or(axes.back()) == axes.back();
    return {{"shape", Value::List(shape.begin(), shape.end())},
            {"axes", is_all ? Value("all") : Value(std::move(listed))},
            {"inverse", is_inverse},
            {"precision", is_double ? "double" : "single"},
            {"real", real_axis.has_value()},
            {"norm", fft_norm_names()[static_cast<std::size_t>(norm)]}};
}

FftProblem fft_problem_of(const Variables& variables)
{
    FftProblem problem{.shape = read_fft_shape(variables.at("shape"))};
    problem.axes = read_fft_axes(variables.at("axes"), problem.shape.size());
    if (variables.contains("real") && flag_variable(variables, "real"))
        problem.real_axis = problem.axes.back();
    std::ranges::sort(problem.axes);
    if (const Value* norm = variables.find("norm"))
        problem.norm = read_fft_norm(norm->to_string());
    problem.is_inverse = flag_variable(variables, "inverse");
    problem.is_double = single_or_double(variables) == Scalar::f64;
    return problem;
}

std::vector<std::uint64_t> prime_factors(std::uint64_t number)
{
    std::vector<std::uint64_t> primes;
    for (std::uint64_t prime = 2; prime * prime <= number; ++prime)
        for (; number % prime == 0; number /= prime)
            primes.push_back(prime);
    if (number > 1)
        primes.push_back(number);
    return primes;
}

bool needs_bluestein(std::uint64_t length)
{
    return length > 1 && prime_factors(length).back() > largest_direct_prime;
}

}  // namespace hone::detail
