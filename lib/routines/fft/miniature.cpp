#include "routines/fft/miniature.hpp"

#include <algorithm>
#include <complex>
#include <map>
#include <numbers>
#include <ranges>

#include "base/parallel.hpp"
#include "base/vector_of.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t sparse_runs = 64, sparse_run_elements = 8;

/// The indices of some elements of an array, by their address in its span.
using FftSample = std::map<std::uint64_t, Shape>;

/// A divisor, so that the other radices stay. A prime gives an odd number.
std::uint64_t shorter_fft_side(std::uint64_t side)
{
    const std::uint64_t least_prime = prime_factors(side).front();
    return least_prime < side ? side / least_prime : side / 2 | 1;
}

std::vector<ElementRange> sparse_ranges(std::uint64_t elements)
{
    const std::uint64_t share = elements / sparse_runs;
    if (share <= sparse_run_elements)
        return {{0, elements}};
    Random random(1);
    std::vector<ElementRange> ranges;
    for (std::uint64_t run = 0; run + 1 < sparse_runs; ++run)
        ranges.push_back({run * share + random.below(share - sparse_run_elements), sparse_run_elements});
    // The last group may be short of lines.
    ranges.push_back({elements - sparse_run_elements, sparse_run_elements});
    return ranges;
}

/// The sample of a real signal lies in the same lines as that of its spectrum.
FftSample sparse_sample(const FftProblem& problem, const Shape& shape, const Strides& strides)
{
    const Shape spectrum = problem.spectrum_shape();
    const std::uint64_t start = span_of(shape, strides).before;
    FftSample sample;
    for (const auto& [first, count] : sparse_ranges(element_count(spectrum))) {
        for (std::uint64_t flat = first; flat < first + count; ++flat) {
            Shape indices(shape.size());
            std::uint64_t address = start, rest = flat;
            for (std::size_t axis = shape.size(); axis-- > 0; rest /= spectrum[axis]) {
                const bool is_longer = shape[axis] > spectrum[axis];
                const std::uint64_t index = rest % spectrum[axis];
                indices[axis] = is_longer && flat % 3 == 0 ? shape[axis] - 1 - index : index;
                address += indices[axis] * strides[axis];
            }
            sample.emplace(address, std::move(indices));
        }
    }
    return sample;
}

std::vector<ElementRange> ranges_of(const FftSample& sample)
{
    std::vector<ElementRange> ranges;
    for (const auto& [address, indices] : sample) {
        if (ranges.empty() || ranges.back().first + ranges.back().count != address)
            ranges.push_back({address, 0});
        ++ranges.back().count;
    }
    return ranges;
}

/// What an element of x is multiplied by on its way to one of y. It is 0 between two transforms of a batch.
std::complex<double> fft_weight(const FftProblem& problem, const Shape& from, const Shape& to)
{
    double turns = 0, scale = static_cast<double>(problem.scale());
    for (std::size_t axis = 0; axis < problem.shape.size(); ++axis) {
        const std::uint64_t side = problem.shape[axis];
        if (std::ranges::binary_search(problem.axes, axis))
            turns += static_cast<double>(from[axis] * to[axis] % side) / static_cast<double>(side);
        else if (from[axis] != to[axis])
            return 0;
        // It stands for the opposite frequency too.
        if (problem.is_inverse && problem.real_axis == axis && 2 * from[axis] % side != 0)
            scale *= 2;
    }
    return std::polar(scale, (problem.is_inverse ? 2 : -2) * std::numbers::pi * turns);
}

Workload sparse_fft_workload(const FftProblem& problem, const std::vector<Shape>& inputs,
                             const std::vector<Shape>& outputs)
{
    const Array x = generate_array(problem.x_type(), {inputs.size()}, 1,
                                   [](std::size_t, Random& stream) { return stream.uniform(-1, 1); });
    Array y = Array::zeros({Scalar::f64, problem.y_type().lanes}, {outputs.size()});
    share_out(outputs.size(), [&](std::size_t k) {
        std::complex<double> sum;
        for (std::size_t j = 0; j < inputs.size(); ++j)
            sum += (x.type.lanes == 1 ? x.get(j) : std::complex(x.get(2 * j), x.get(2 * j + 1))) *
                   fft_weight(problem, inputs[j], outputs[k]);
        if (y.type.lanes == 1)
            y.as<double>()[k] = sum.real();
        else
            y.as<std::complex<double>>()[k] = sum;
    });
    // The bound is on the whole array's norm, and a sample of the errors can lie above their mean.
    return {.inputs = {{"x", x}},
            .expected = {{"y", y}},
            .tolerances = {{"y", {.norm_rtol = 4 * problem.error_bound()}}}};
}

}  // namespace

std::uint64_t max_checked_elements(const FftProblem& problem, const Device& device)
{
    // Up to these, a run takes less time than the build of a smaller problem's programs would.
    return std::clamp<std::uint64_t>(device.global_mem_size / 32 / problem.type().size_bytes(), 1 << 20,
                                     device.type == "gpu" ? 1 << 27 : 1 << 24);
}

FftProblem fft_miniature(FftProblem problem, const Device& device)
{
    const std::uint64_t most = max_checked_elements(problem, device);
    for (std::size_t axis = 0; axis < problem.shape.size(); ++axis) {
        std::uint64_t& side = problem.shape[axis];
        while (side > 1 && problem.elements() > most && !std::ranges::binary_search(problem.axes, axis))
            side = shorter_fft_side(side);
    }
    while (problem.elements() > most) {
        std::uint64_t& longest = *std::ranges::max_element(problem.shape);
        longest = shorter_fft_side(longest);
    }
    return problem;
}

KnownAnswer sparse_fft_answer(const FftProblem& problem, const FftLayouts& layouts, Plan plan)
{
    const FftSample x = sparse_sample(problem, problem.x_shape(), layouts.x.strides);
    const FftSample y = sparse_sample(problem, problem.y_shape(), layouts.y.strides);
    return {std::move(plan),
            [problem, inputs = vector_of(std::views::values(x)), outputs = vector_of(std::views::values(y))] {
                return sparse_fft_workload(problem, inputs, outputs);
            },
            ranges_of(x), ranges_of(y)};
}

}  // namespace hone::detail
