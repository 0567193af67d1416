#include <numbers>

#include "routines/fft/fft_trial.hpp"

namespace hone::detail {
namespace {

using LongComplex = std::complex<long double>;

/// One element of the result, by the definition.
LongComplex direct_dft(const FftProblem& problem, const Array& x, std::uint64_t result)
{
    LongComplex sum;
    for (std::uint64_t source = 0, count = problem.elements(); source < count; ++source) {
        long double turns = 0;
        bool is_same_batch = true;
        for (std::uint64_t axis = problem.shape.size(), j = source, k = result; axis-- > 0;) {
            const std::uint64_t side = problem.shape[axis];
            if (std::find(problem.axes.begin(), problem.axes.end(), axis) != problem.axes.end())
                turns += static_cast<long double>(j % side * (k % side) % side) / side;
            else
                is_same_batch &= j % side == k % side;
            j /= side;
            k /= side;
        }
        if (is_same_batch)
            sum += LongComplex(x.get(2 * source), x.get(2 * source + 1)) *
                   std::polar(1.0L, (problem.is_inverse ? 2 : -2) * std::numbers::pi_v<long double> * turns);
    }
    return problem.is_inverse ? sum / static_cast<long double>(problem.transform_size()) : sum;
}

/// Compares about `samples` elements. In double precision only the last rounding may be wrong.
void check_reference(const FftProblem& problem, std::uint64_t samples)
{
    INFO(fmt::format("{} over {}", problem.shape, problem.axes));
    const Array x = random_signal(problem), y = fft_reference(problem, x);
    long double errors = 0, squares = 0;
    for (std::uint64_t k = 0; k < problem.elements(); k += problem.elements() / samples | 1) {
        const LongComplex want = direct_dft(problem, x, k);
        errors += std::norm(want - LongComplex(y.get(2 * k), y.get(2 * k + 1)));
        squares += std::norm(want);
    }
    CHECK(std::sqrt(errors / squares) < (problem.is_double ? 0x1p-53 : 2e-15));
}

TEST_CASE("the reference is the direct DFT")
{
    for (std::uint64_t length = 1; length <= 130; ++length)
        check_reference({{length}, {0}, length % 2 == 0, length % 3 != 0}, length);
    for (const std::uint64_t length : {4096, 4097, 10007})
        check_reference({{length}, {0}, false, true}, 8);
    check_reference({{6, 5, 37}, {0, 2}, true, true}, 50);
    check_reference({{3, 8, 1, 4}, {1, 2}, false, false}, 96);
}

TEST_CASE("the forward transform has the minus sign, and the inverse divides")
{
    Array x = Array::zeros({Scalar::f32, 2}, {4});
    x.set(2, 1);
    const auto values = [&](bool is_inverse) {
        const Array y = fft_reference({{4}, {0}, is_inverse}, x);
        return std::vector(y.as<double>().begin(), y.as<double>().end());
    };
    CHECK(values(false) == std::vector<double>{1, 0, 0, -1, -1, 0, 0, 1});
    CHECK(values(true) == std::vector<double>{0.25, 0, 0, 0.25, -0.25, 0, 0, -0.25});
}

TEST_CASE("the chirp loses nothing to a large square")
{
    // (n - 1)^2 = 1 + n modulo 2n, for an odd n.
    constexpr std::uint64_t length = 1000000007;
    const LongComplex want = -std::polar(1.0L, -std::numbers::pi_v<long double> / length);
    CHECK(std::abs(chirp_at(length - 1, length) - want) < 1e-18L);
}

}  // namespace
}  // namespace hone::detail
