#include "routines/fft/steps.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

namespace hone::detail {
namespace {

class FftSplitter {
public:
    FftSplitter(const FftProblem& problem, const FftConfig& config)
        : config_(config), capacity_((config.local_kib << 10) / problem.type().size_bytes())
    {
    }

    /// Axes come from the fastest to the slowest.
    void add_axis(const FftAxis& axis, std::uint64_t elements)
    {
        if (fuse(axis))
            return;
        if (fits(axis.length, axis.inner)) {
            add_passes({axis.length}, axis, elements);
            can_fuse_ = !needs_bluestein(axis.length);
            return;
        }
        // Narrow tiles waste some of the bandwidth, and padded copies of the array several times as much.
        if (padded_length(prime_factors(axis.length).back()) * config_.lanes <= capacity_)
            add_passes(factors_of(axis), axis, elements);
        else
            add_convolution(axis, elements / axis.length);
        can_fuse_ = false;
    }

    /// Adds the axis to the lines of the last pass, if they can take it.
    bool fuse(const FftAxis& axis)
    {
        if (!can_fuse_ || needs_bluestein(axis.length))
            return false;
        auto& pass = std::get<FftPass>(steps.back());
        if (pass.length() * pass.in_inner != axis.inner || !fits(pass.length() * axis.length, pass.in_inner))
            return false;
        pass.lengths.insert(pass.lengths.begin(), axis.length);
        pass.padded *= axis.length;
        pass.lines /= axis.length;
        return true;
    }

    std::vector<FftStep> steps;

private:
    [[nodiscard]] bool fits(std::uint64_t length, std::uint64_t inner) const
    {
        return length == 1 || padded_length(length) * min_fft_lines(config_, inner) <= capacity_;
    }

    /// The fewest factors that fit, about equal. A large prime stays alone, so that nothing else is padded.
    [[nodiscard]] Shape factors_of(const FftAxis& axis) const
    {
        Shape primes = prime_factors(axis.length), factors;
        for (; !primes.empty() && primes.back() > largest_direct_prime; primes.pop_back())
            factors.push_back(primes.back());
        Shape parts;
        for (std::size_t count = 1; count <= primes.size(); ++count) {
            parts.assign(count, 1);
            for (std::size_t i = primes.size(); i-- > 0;)
                *std::ranges::min_element(parts) *= primes[i];
            if (fits(std::ranges::max(parts), axis.length * axis.inner))
                break;
        }
        factors.insert(factors.end(), parts.begin(), parts.end());
        return factors;
    }

    /// Stockham's algorithm, with a pass for each factor.
    void add_passes(const Shape& factors, const FftAxis& axis, std::uint64_t elements)
    {
        std::uint64_t out_inner = axis.inner;
        for (const std::uint64_t factor : factors) {
            steps.emplace_back(FftPass{.lengths = {factor},
                                       .padded = padded_length(factor),
                                       .in_inner = axis.length / factor * axis.inner,
                                       .out_inner = out_inner,
                                       .lines = elements / factor});
            out_inner *= factor;
        }
    }

    void add_convolution(const FftAxis& axis, std::uint64_t lines)
    {
        using enum FftWeighing::Kind;
        const FftAxis wide{padded_length(axis.length), axis.inner};
        if (wide.length * lines > max_fft_elements)
            throw InputError(fmt::format("an axis of {} has a large prime factor and is padded to {}, which "
                                         "makes more than 2^31 elements",
                                         axis.length, wide.length));
        for (const FftWeighing::Kind kind : {pad, convolve, cut}) {
            steps.emplace_back(FftWeighing{kind, axis, wide.length, lines});
            if (kind != cut)
                add_passes(factors_of(wide), wide, wide.length * lines);
        }
    }

    const FftConfig& config_;
    std::uint64_t capacity_;  ///< of a tile, in elements
    bool can_fuse_ = false;   ///< the last step is a whole axis or several, without padding
};

/// With `takes_pairs`, two real numbers make a complex one, which halves the work. Otherwise each is a
/// complex number by itself: to pair two lines would mix their errors, and spread a NaN.
FftPhase real_fft_phase(const FftProblem& problem, const FftConfig& config, std::size_t real_axis,
                        bool takes_pairs)
{
    FftPhase phase{.shape = problem.shape,
                   .reads = takes_pairs ? FftForm::pair : FftForm::single,
                   .writes = takes_pairs ? FftForm::tangled : FftForm::halved,
                   .real_axis = real_axis};
    if (problem.is_inverse)
        std::swap(phase.reads, phase.writes);
    phase.shape[real_axis] /= takes_pairs ? 2 : 1;
    const auto axis_at = [&](std::size_t axis) {
        const auto faster = phase.shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1;
        return FftAxis{phase.shape[axis], element_count({faster, phase.shape.end()})};
    };
    FftSplitter splitter(problem, config);
    splitter.add_axis(axis_at(real_axis), element_count(phase.shape));
    for (std::size_t axis = real_axis; axis-- > 0;) {
        if (phase.shape[axis] == 1)
            continue;
        if (!std::ranges::binary_search(problem.axes, axis) || !splitter.fuse(axis_at(axis)))
            break;
        phase.fused_axes.push_back(axis);
    }
    phase.steps = std::move(splitter.steps);
    return phase;
}

}  // namespace

std::uint64_t padded_length(std::uint64_t length)
{
    if (!needs_bluestein(length))
        return length;
    // The chirp is even, so its two ends may share a place.
    const std::uint64_t least = 2 * length - 2, most = std::bit_ceil(least);
    // Each is a length, and about how many operations an element of it takes, doubled.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> smooth{{1, 20}};
    for (const std::uint64_t prime : {2, 3, 5, 7})
        for (std::size_t i = 0; i < smooth.size(); ++i)
            if (const auto [size, cost] = smooth[i]; size * prime <= most)
                smooth.emplace_back(size * prime, cost + 3 * prime);
    std::erase_if(smooth, [&](const auto& entry) { return entry.first < least; });
    return std::ranges::min(smooth, {}, [](const auto& entry) { return entry.first * entry.second; }).first;
}

std::vector<FftPhase> fft_phases(const FftProblem& problem, const FftConfig& config)
{
    if (!problem.real_axis)
        return {{problem.shape, fft_steps(problem, config)}};
    const std::size_t real_axis = *problem.real_axis;
    const std::uint64_t length = problem.shape[real_axis];
    std::vector phases{real_fft_phase(problem, config, real_axis, length % 2 == 0 && length > 2)};
    // To untangle pairs, a tile must hold the whole axis.
    if (phases[0].writes == FftForm::tangled && phases[0].steps.size() > 1)
        phases[0] = real_fft_phase(problem, config, real_axis, false);
    FftProblem others{problem.spectrum_shape(), problem.axes, problem.is_inverse, problem.is_double};
    std::erase_if(others.axes, [&](std::size_t axis) {
        return axis == real_axis || std::ranges::count(phases[0].fused_axes, axis) > 0;
    });
    if (others.transform_size() > 1)
        phases.insert(problem.is_inverse ? phases.begin() : phases.end(),
                      {others.shape, fft_steps(others, config)});
    return phases;
}

std::vector<FftStep> fft_steps(const FftProblem& problem, const FftConfig& config)
{
    std::vector<FftAxis> axes = problem.long_axes();
    if (axes.empty())
        axes.emplace_back();
    FftSplitter splitter(problem, config);
    for (const FftAxis& axis : axes)
        splitter.add_axis(axis, problem.elements());
    return std::move(splitter.steps);
}

std::uint64_t min_fft_lines(const FftConfig& config, std::uint64_t inner)
{
    return std::max(config.lanes, std::min(inner, config.columns / 2));
}

}  // namespace hone::detail
