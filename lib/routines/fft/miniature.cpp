#include "routines/fft/miniature.hpp"

#include <algorithm>
#include <complex>
#include <numbers>

#include "base/parallel.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t sparse_runs = 64, sparse_run_elements = 8;

/// A divisor, so that the other radices stay. A prime gives an odd number.
std::uint64_t shorter_fft_side(std::uint64_t side)
{
    const std::uint64_t least_prime = prime_factors(side).front();
    return least_prime < side ? side / least_prime : side / 2 | 1;
}

/// What the element at one index is multiplied by on its way to another. It is 0 between two transforms of a
/// batch.
std::complex<double> fft_weight(const FftProblem& problem, std::uint64_t from, std::uint64_t to)
{
    double turns = 0;
    for (std::size_t axis = problem.shape.size(); axis-- > 0;) {
        const std::uint64_t side = problem.shape[axis], j = from % side, k = to % side;
        if (std::ranges::binary_search(problem.axes, axis))
            turns += static_cast<double>(j * k % side) / static_cast<double>(side);
        else if (j != k)
            return 0;
        from /= side;
        to /= side;
    }
    return problem.is_inverse
               ? std::polar(1 / static_cast<double>(problem.transform_size()), 2 * std::numbers::pi * turns)
               : std::polar(1.0, -2 * std::numbers::pi * turns);
}

Workload sparse_fft_workload(const FftProblem& problem, const std::vector<ElementRange>& excerpt)
{
    std::vector<std::uint64_t> places;
    for (const auto& [first, count] : excerpt)
        for (std::uint64_t i = 0; i < count; ++i)
            places.push_back(first + i);
    const Array x = generate_array(problem.type(), {places.size()}, 1,
                                   [](std::size_t, Random& stream) { return stream.uniform(-1, 1); });
    Array y = Array::zeros({Scalar::f64, 2}, x.shape);
    share_out(places.size(), [&](std::size_t k) {
        for (std::size_t j = 0; j < places.size(); ++j)
            y.as<std::complex<double>>()[k] +=
                std::complex(x.get(2 * j), x.get(2 * j + 1)) * fft_weight(problem, places[j], places[k]);
    });
    // The bound is on the whole array's norm, and a sample of the errors can lie above their mean.
    return {.inputs = {{"x", x}},
            .expected = {{"y", y}},
            .tolerances = {{"y", {.norm_rtol = 4 * problem.error_bound()}}}};
}

}  // namespace

FftProblem fft_miniature(FftProblem problem, const Device& device)
{
    constexpr std::uint64_t quick_elements = 1 << 20;
    for (std::size_t axis = 0; axis < problem.shape.size(); ++axis) {
        std::uint64_t& side = problem.shape[axis];
        while (side > 1 && problem.elements() > quick_elements &&
               !std::ranges::binary_search(problem.axes, axis))
            side = shorter_fft_side(side);
    }
    const std::uint64_t most = std::clamp<std::uint64_t>(
        device.global_mem_size / 32 / problem.type().size_bytes(), quick_elements, 1 << 24);
    while (problem.elements() > most) {
        std::uint64_t& longest = *std::ranges::max_element(problem.shape);
        longest = shorter_fft_side(longest);
    }
    return problem;
}

KnownAnswer sparse_fft_answer(const FftProblem& problem, Plan plan)
{
    const std::uint64_t share = problem.elements() / sparse_runs;
    Random random(1);
    std::vector<ElementRange> excerpt;
    for (std::uint64_t run = 0; run + 1 < sparse_runs; ++run)
        excerpt.push_back({run * share + random.below(share - sparse_run_elements), sparse_run_elements});
    // The last group may be short of lines.
    excerpt.push_back({problem.elements() - sparse_run_elements, sparse_run_elements});
    return {std::move(plan), [problem, excerpt] { return sparse_fft_workload(problem, excerpt); }, excerpt};
}

}  // namespace hone::detail
