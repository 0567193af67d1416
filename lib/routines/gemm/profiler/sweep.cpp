#include "routines/gemm/profiler/sweep.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_problems = 1000000;
constexpr std::uint64_t largest_size = (std::uint64_t{1} << 31) - 1;

std::uint64_t parse_size(std::string_view text)
{
    text = trim(text);
    std::uint64_t size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc() || end != text.data() + text.size() || size > largest_size)
        throw InputError(fmt::format("'{}' is not a whole number from 0 to {}", text, largest_size));
    return size;
}

void append_range(std::vector<std::uint64_t>& sizes, const std::string& text, std::uint64_t least)
{
    const std::vector<std::string> parts = split(text, ':');
    if (parts.size() > 3)
        throw InputError("a range is start[:end[:step]]");
    const std::uint64_t start = parse_size(parts[0]), end = parts.size() > 1 ? parse_size(parts[1]) : start;
    const std::string_view step_text = parts.size() > 2 ? trim(parts[2]) : "1";
    const bool multiplies = step_text.starts_with('*');
    const std::uint64_t step = parse_size(step_text.substr(multiplies || step_text.starts_with('+') ? 1 : 0));
    if (start < least)
        throw InputError(fmt::format("a size must be at least {}", least));
    if (end < start)
        throw InputError("the range ends before it starts");
    if (multiplies ? step <= 1 || start == 0 : step == 0)
        throw InputError(fmt::format("a step of {} from {} never reaches the end", step_text, start));
    for (std::uint64_t size = start; size <= end; size = multiplies ? size * step : size + step) {
        if (sizes.size() == max_problems)
            throw InputError(fmt::format("a sweep may have at most {} problems", max_problems));
        sizes.push_back(size);
    }
}

}  // namespace

GemmProblem BlasProblem::row_major() const
{
    GemmProblem problem{.precision = kernel.precision,
                        .m = n,
                        .n = m,
                        .k = k,
                        .batch = batch,
                        .a = {.is_transposed = kernel.is_b_row_major},
                        .b = {.is_transposed = kernel.is_a_row_major},
                        .alpha = alpha,
                        .beta = beta};
    problem.make_dense();
    return problem;
}

BlasProblem column_major(const GemmProblem& problem)
{
    if (problem.alpha.imag() != 0 || problem.beta.imag() != 0)
        throw InputError("the profiler takes only real numbers for alpha and beta");
    const std::vector<BlasKernel> kernels = match_kernels(std::nullopt);
    const auto kernel = std::ranges::find_if(kernels, [&](const BlasKernel& one) {
        return one.precision == problem.precision && one.is_a_row_major == problem.b.is_transposed &&
               one.is_b_row_major == problem.a.is_transposed;
    });
    return {
        *kernel, problem.n, problem.m, problem.k, problem.batch, problem.alpha.real(), problem.beta.real()};
}

std::vector<BlasKernel> match_kernels(const std::optional<std::string>& parts)
{
    using enum GemmPrecision;
    std::vector<BlasKernel> kernels;
    for (const auto& [letter, precision] :
         {std::pair{'s', f32}, {'d', f64}, {'h', f16}, {'i', int8}, {'c', complex64}, {'z', complex128}})
        for (const std::string_view layout : {"nn", "nt", "tn", "tt"})
            kernels.push_back(
                {fmt::format("{}gemm_{}", letter, layout), precision, layout[0] == 't', layout[1] == 't'});
    if (!parts)
        return kernels;

    const std::vector<std::string> wanted = split(*parts, ',');
    const auto matches = [](const BlasKernel& kernel, const std::string& part) {
        return !trim(part).empty() && contains(kernel.name, trim(part));
    };
    for (const std::string& part : wanted)
        if (std::ranges::none_of(kernels, [&](const BlasKernel& kernel) { return matches(kernel, part); }))
            throw InputError(fmt::format(
                "no kernel matches '{}'; the kernels are {{s,d,h,i,c,z}}gemm_{{nn,nt,tn,tt}}", part));
    std::erase_if(kernels, [&](const BlasKernel& kernel) {
        return std::ranges::none_of(wanted, [&](const std::string& part) { return matches(kernel, part); });
    });
    return kernels;
}

std::vector<std::uint64_t> parse_sizes(const std::string& text, std::string_view flag, std::uint64_t least)
{
    std::vector<std::uint64_t> sizes;
    try {
        for (const std::string& range : split(text, ','))
            append_range(sizes, range, least);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{} {}: {}", flag, text, error.what()));
    }
    return sizes;
}

std::optional<double> parse_real(std::string_view text)
{
    text = trim(text);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
        return std::nullopt;
    return value;
}

std::vector<BlasProblem> sweep_problems(const std::vector<BlasKernel>& kernels, const SweepSizes& sizes,
                                        double alpha, double beta)
{
    auto count = static_cast<double>(kernels.size());
    for (const auto* list : {&sizes.m, &sizes.n, &sizes.k, &sizes.batch})
        count *= static_cast<double>(list->size());
    if (count > max_problems)
        throw InputError(
            fmt::format("the sweep has {:.0f} problems, and may have at most {}", count, max_problems));

    std::vector<BlasProblem> problems;
    for (const BlasKernel& kernel : kernels)
        for (const std::uint64_t m : sizes.m)
            for (const std::uint64_t n : sizes.n)
                for (const std::uint64_t k : sizes.k)
                    for (const std::uint64_t batch : sizes.batch)
                        problems.push_back({kernel, m, n, k, batch, alpha, beta});
    return problems;
}

}  // namespace hone::detail
