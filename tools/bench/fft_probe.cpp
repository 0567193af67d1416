#include "fft_probe.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "base/parallel.hpp"
#include "routines/fft/reference.hpp"

namespace hone::detail {
namespace {

using Complex = std::complex<double>;

/// The sum of an array's elements, each times one weight for each of its indices, and the array's norm.
std::pair<Complex, double> weighted_sum(const float* values, DataType type, const std::vector<Array>& weights)
{
    Shape shape;
    for (const Array& along_axis : weights)
        shape.push_back(along_axis.shape[0]);
    const std::uint64_t count = element_count(shape);
    std::vector<std::pair<Complex, double>> parts(divide_up(count, scalars_in_task));
    share_out(parts.size(), [&](std::size_t task) {
        const std::uint64_t end = std::min((task + 1) * scalars_in_task, count);
        for (std::uint64_t i = task * scalars_in_task; i < end;) {
            Complex outer = 1, sum;
            for (std::uint64_t axis = shape.size() - 1, rest = i / shape.back(); axis-- > 0;
                 rest /= shape[axis])
                outer *= weights[axis].as<Complex>()[rest % shape[axis]];
            double squares = 0;
            const Complex* last = weights.back().as<Complex>().data();
            for (std::uint64_t j = i % shape.back(); j < shape.back() && i < end; ++j, ++i) {
                const Complex value = type.lanes == 1 ? values[i] : Complex(values[2 * i], values[2 * i + 1]);
                sum += value * last[j];
                squares += norm(value);
            }
            parts[task] = {parts[task].first + outer * sum, parts[task].second + squares};
        }
    });
    Complex sum;
    double squares = 0;
    for (const auto& part : parts) {
        sum += part.first;
        squares += part.second;
    }
    return {sum, std::sqrt(squares)};
}

}  // namespace

SpectrumProbe::SpectrumProbe(const FftProblem& problem) : problem_(problem)
{
    const Shape spectrum = problem.spectrum_shape();
    for (std::size_t axis = 0; axis < spectrum.size(); ++axis) {
        Array weights =
            generate_array({Scalar::f64, 2}, {spectrum[axis]}, axis, [](std::size_t, Random& random) {
                return random.chance(0.5) ? std::sqrt(0.5) : -std::sqrt(0.5);
            });
        of_spectrum_.push_back(weights);
        weights.shape = {problem.shape[axis]};
        weights.bytes.resize(problem.shape[axis] * sizeof(Complex));
        of_signal_.push_back(std::ranges::count(problem.axes, axis) > 0
                                 ? fft_reference({weights.shape, {0}}, weights)
                                 : std::move(weights));
    }
}

// An unscaled inverse gives n times the signal.
double SpectrumProbe::error(const float* x, const float* y) const
{
    const bool is_inverse = problem_.is_inverse;
    const auto [want, size] = weighted_sum(is_inverse ? x : y, problem_.type(), of_spectrum_);
    const Complex got = weighted_sum(is_inverse ? y : x, problem_.signal_type(), of_signal_).first;
    return abs(got / static_cast<double>(is_inverse ? problem_.transform_size() : 1) - want) / size;
}

}  // namespace hone::detail
