#include "routines/gemm/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>

#include "base/parallel.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t block_rows = 4;
constexpr std::size_t block_columns = 8;

/// Each sum is high + low.
struct Block {
    std::array<std::array<double, block_columns>, block_rows> high{}, low{};
};

/// `a` and `b` hold, for each k, a block's rows and its columns.
[[gnu::always_inline]] inline void sum_block(Block& result, const double* a, const double* b,
                                             std::size_t depth, bool is_compensated)
{
    Block block;
    for (std::size_t k = 0; k < depth && !is_compensated; ++k) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < block_rows; ++i)
#pragma GCC unroll 8
            for (std::size_t j = 0; j < block_columns; ++j)
                block.high[i][j] += a[k * block_rows + i] * b[k * block_columns + j];
    }
    // Ogita, Rump and Oishi's Dot2, which is as accurate as twice the precision.
    for (std::size_t k = 0; k < depth && is_compensated; ++k) {
        for (std::size_t i = 0; i < block_rows; ++i) {
            for (std::size_t j = 0; j < block_columns; ++j) {
                const double x = a[k * block_rows + i], y = b[k * block_columns + j],
                             before = block.high[i][j];
                const double product = x * y, sum = before + product, taken = sum - before;
                block.low[i][j] += std::fma(x, y, -product) + ((before - (sum - taken)) + (product - taken));
                block.high[i][j] = sum;
            }
        }
    }
    result = block;
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] void sum_block_avx2(Block& result, const double* a, const double* b,
                                                std::size_t depth, bool is_compensated)
{
    sum_block(result, a, b, depth, is_compensated);
}
#endif

Block block_product(const double* a, const double* b, std::size_t depth, bool is_compensated)
{
    Block block;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        sum_block_avx2(block, a, b, depth, is_compensated);
        return block;
    }
#endif
    sum_block(block, a, b, depth, is_compensated);
    return block;
}

std::complex<double> element_at(const Array& array, std::size_t index)
{
    return array.type.lanes == 1 ? array.get(index)
                                 : std::complex(array.get(2 * index), array.get(2 * index + 1));
}

/// An operand as real panels of `width` outer indices. A complex product is a real one of twice the depth, in
/// which A has the rows (re, im), and each element of B is the square ((re, im), (-im, re)).
class Panels {
public:
    Panels(const GemmSide& side, const Array& array, std::size_t width, std::size_t parts, bool is_b)
        : size_(side.depth * parts * width), count_(divide_up(side.outer * (is_b ? parts : 1), width)),
          matrices_(side.count), values_(element_count({matrices_, count_, size_}))
    {
        const std::size_t spread = is_b ? parts : 1, step = width / spread;
        const std::size_t outer_step = side.is_along_k ? side.operand.pitch : 1;
        const std::size_t k_step = side.is_along_k ? 1 : side.operand.pitch;
        share_out(matrices_ * count_, [&](std::size_t panel) {
            const std::size_t first = panel % count_ * step, inside = std::min(step, side.outer - first);
            const std::size_t start = side.operand.offset + panel / count_ * side.operand.stride;
            for (std::size_t k = 0; k < side.depth; ++k) {
                for (std::size_t i = 0; i < inside; ++i) {
                    const auto value = element_at(array, start + (first + i) * outer_step + k * k_step);
                    double* place = &values_[panel * size_ + k * parts * width + i * spread];
                    place[0] = value.real();
                    if (parts == 2)
                        place[width] = is_b ? -value.imag() : value.imag();
                    if (spread == 2) {
                        place[1] = value.imag();
                        place[width + 1] = value.real();
                    }
                }
            }
        });
    }

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] const double* at(std::size_t matrix, std::size_t panel) const
    {
        return values_.data() + (matrix % matrices_ * count_ + panel) * size_;
    }

private:
    std::size_t size_, count_, matrices_;
    std::vector<double> values_;
};

using Wide = std::complex<long double>;

/// Applies alpha and beta to a block that starts at this row and column, and stores what lies inside D.
void finish_block(const GemmProblem& problem, const Array& c, const Block& block,
                  std::array<std::size_t, 3> origin, Array& d)
{
    const auto [matrix, top, left] = origin;
    const std::size_t parts = d.type.lanes;
    for (std::size_t i = 0; i < std::min(block_rows, problem.m - top); ++i) {
        const auto part = [&](std::size_t j) {
            // The error term of an infinite sum is NaN.
            return static_cast<long double>(block.high[i][j]) +
                   (std::isfinite(block.high[i][j]) ? block.low[i][j] : 0);
        };
        for (std::size_t j = 0; j < std::min(block_columns / parts, problem.n - left); ++j) {
            const std::size_t index = (matrix * problem.m + top + i) * problem.n + left + j;
            const std::size_t place =
                problem.c.offset + matrix * problem.c.stride + (top + i) * problem.c.pitch + left + j;
            const Wide old = problem.beta == 0.0 ? Wide() : Wide(element_at(c, place));
            if (problem.precision == GemmPrecision::int8) {
                const auto wrapped = [](auto x) {
                    return static_cast<std::uint32_t>(static_cast<std::int64_t>(x));
                };
                d.as<std::uint32_t>()[index] = wrapped(problem.alpha.real()) * wrapped(block.high[i][j]) +
                                               wrapped(problem.beta.real()) * wrapped(old.real());
            } else if (parts == 1) {
                d.as<double>()[index] =
                    static_cast<double>(problem.alpha.real() * part(j) + problem.beta.real() * old.real());
            } else {
                const Wide value =
                    Wide(problem.alpha) * Wide(part(2 * j), part(2 * j + 1)) + Wide(problem.beta) * old;
                d.as<std::complex<double>>()[index] = std::complex<double>(value);
            }
        }
    }
}

/// How large an array's finite values are, and how fine.
struct Spread {
    static constexpr double infinity = std::numeric_limits<double>::infinity();

    double lowest = infinity, highest = -infinity;
    double largest = 0;   ///< in magnitude
    double fineness = 1;  ///< the least power of two that makes them all whole; infinite past 2^60

    void add(double value)
    {
        if (!std::isfinite(value))
            return;
        lowest = std::min(lowest, value);
        highest = std::max(highest, value);
        largest = std::max(largest, std::abs(value));
        while (fineness < infinity && value * fineness != std::floor(value * fineness))
            fineness = fineness < 0x1p60 ? 2 * fineness : infinity;
    }

    [[nodiscard]] bool is_constant() const { return lowest == highest; }
};

Spread spread_of(const Array& array)
{
    Spread spread;
    std::mutex mutex;
    const std::size_t count = array.scalar_count();
    share_out(divide_up(count, scalars_in_task), [&](std::size_t task) {
        Spread part;
        for (std::size_t i = task * scalars_in_task; i < std::min((task + 1) * scalars_in_task, count); ++i)
            part.add(array.get(i));
        const std::scoped_lock lock(mutex);
        spread = {std::min(spread.lowest, part.lowest), std::max(spread.highest, part.highest),
                  std::max(spread.largest, part.largest), std::max(spread.fineness, part.fineness)};
    });
    return spread;
}

Spread spread_of(std::complex<double> factor)
{
    Spread spread;
    spread.add(factor.real());
    spread.add(factor.imag());
    return spread;
}

}  // namespace

Array gemm_reference(const GemmProblem& problem, const GemmInputs& inputs)
{
    const DataType type = problem.types().sum;
    const std::size_t parts = type.lanes;
    Array d = Array::zeros({is_float(type.scalar) ? Scalar::f64 : type.scalar, type.lanes},
                           {problem.batch, problem.m, problem.n});
    const Panels a(left_side(problem), inputs.a, block_rows, parts, false);
    const Panels b(right_side(problem), inputs.b, block_columns, parts, true);

    // A task's panels of A stay in the cache while those of B pass.
    constexpr std::size_t band = 8;
    const std::size_t bands = divide_up(a.count(), band);
    share_out(problem.batch * bands, [&](std::size_t task) {
        const std::size_t matrix = task / bands, first = task % bands * band;
        for (std::size_t column = 0; column < b.count(); ++column) {
            for (std::size_t row = first; row < std::min(first + band, a.count()); ++row) {
                const Block block = block_product(a.at(matrix, row), b.at(matrix, column), problem.k * parts,
                                                  type.scalar == Scalar::f64);
                finish_block(problem, inputs.c, block,
                             {matrix, row * block_rows, column * block_columns / parts}, d);
            }
        }
    });
    return d;
}

Tolerance gemm_tolerance(const GemmProblem& problem, const GemmInputs& inputs)
{
    constexpr Tolerance exact{.rtol = 0, .atol = 0};
    const DataType type = problem.types().sum;
    if (!is_float(type.scalar))
        return exact;
    const Spread a = spread_of(inputs.a), b = spread_of(inputs.b), alpha = spread_of(problem.alpha);
    const Spread c = problem.beta == 0.0 ? Spread{} : spread_of(inputs.c), beta = spread_of(problem.beta);
    const double terms = static_cast<double>(problem.k) * type.lanes,
                 unit = type.scalar == Scalar::f64 ? 0x1p-53 : 0x1p-24;
    const double term = type.lanes * alpha.largest * a.largest * b.largest,
                 addend = type.lanes * beta.largest * c.largest;
    if ((terms * term + addend) *
            std::max(alpha.fineness * a.fineness * b.fineness, beta.fineness * c.fineness) * unit <
        1)
        return exact;

    // Rounding errors add up as a random walk does. Half-precision tensor cores truncate, which costs more.
    const bool is_half = problem.precision == GemmPrecision::f16;
    const double error = unit * (8 + 4 * std::sqrt(terms)) * (is_half ? 4 : 1);
    // Equal terms round the same way each time, so each partial sum may add its whole error.
    const double drift =
        a.is_constant() && b.is_constant() ? unit * terms * terms / 2 * term * (is_half ? 4 : 1) : 0;
    // A device may flush any product or sum below the least normal number to zero.
    const double underflow =
        (terms + 2) * std::max(alpha.largest, 1.0) * (type.scalar == Scalar::f64 ? 0x1p-1022 : 0x1p-126);
    return {.rtol = error + (is_half ? 0x1p-10 : 0),
            .atol = error * (std::sqrt(terms) * term + addend) + drift + underflow + (is_half ? 0x1p-24 : 0)};
}

}  // namespace hone::detail
