#include "plan/verify/pairs.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace hone::detail {
namespace {

/// The same sum, with `high` as the nearest double to it.
struct TidyPair {
    double high;
    double low;

    TidyPair(const Array& array, std::size_t pair)
    {
        const double first = array.get(2 * pair), second = array.get(2 * pair + 1);
        high = first + second;
        const double from_second = high - first;
        low = (first - (high - from_second)) + (second - from_second);
    }
};

/// The type's least value above zero.
double least_value(Scalar scalar)
{
    return scalar == Scalar::f16 ? 0x1p-24 : scalar == Scalar::f32 ? 0x1p-149 : 0x1p-1074;
}

std::string spell_pair(const Array& array, std::size_t pair)
{
    return fmt::format("{} + {}", array.get(2 * pair), array.get(2 * pair + 1));
}

bool pair_holds_poison(const Output& output, std::size_t pair)
{
    const std::size_t size = size_bytes(output.scalar);
    return std::ranges::equal(output.poison, output.bytes.subspan(2 * pair * size, size)) ||
           std::ranges::equal(output.poison, output.bytes.subspan((2 * pair + 1) * size, size));
}

}  // namespace

int significand_bits(Scalar scalar)
{
    return scalar == Scalar::f16 ? 11 : scalar == Scalar::f32 ? 24 : 53;
}

Array sums_of_pairs(const Array& pairs)
{
    Array sums = Array::zeros({Scalar::f64}, {pairs.scalar_count() / 2});
    for (std::size_t i = 0; i < sums.scalar_count(); ++i)
        sums.set(i, TidyPair(pairs, i).high);
    return sums;
}

OutputComparison compare_pairs(const Output& output, const Array& expected, const Acceptance& acceptance)
{
    const Array gots{{output.scalar}, {expected.scalar_count()}, {output.bytes.begin(), output.bytes.end()}};
    const std::size_t count = expected.scalar_count() / 2;
    const int bits = 2 * significand_bits(output.scalar);
    OutputComparison result;
    Errors& errors = result.errors;
    double squares = 0, worst_excess = 0;
    std::size_t wrong = 0, unwritten = 0;
    std::size_t worst_place = 0;
    double worst_error = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const TidyPair got(gots, i), want(expected, i);
        const double size = std::abs(want.high);
        double error = HUGE_VAL, excess = HUGE_VAL;
        bool passes = false;
        if (std::isfinite(got.high) && std::isfinite(want.high)) {
            error = std::abs((got.high - want.high) + (got.low - want.low));
            const double ulp = size == 0 ? 0 : std::ldexp(1.0, std::ilogb(size) + 1 - bits);
            const double steps =
                std::min(std::rint(error / std::max(ulp, least_value(output.scalar))), 0x1p128);
            errors.absolute = std::max(errors.absolute, error);
            errors.relative = std::max(errors.relative, size == 0 ? 0 : error / size);
            errors.ulp = std::max(errors.ulp, steps);
            squares += (error / acceptance.largest) * (error / acceptance.largest);
            excess = error - (acceptance.atol + acceptance.rtol * size);
            passes = excess <= 0 || steps <= acceptance.max_ulp;
        } else {
            passes = std::isnan(want.high)
                         ? std::isnan(got.high)
                         : ulp_distance(output.scalar, got.high, want.high) == 0 && std::isinf(got.high);
        }
        // Half has so few values that a right word can be the poison by chance.
        const bool is_unwritten = pair_holds_poison(output, i);
        if (passes && (!is_unwritten || (output.scalar == Scalar::f16 && !std::isnan(got.high))))
            continue;
        unwritten += is_unwritten ? 1 : 0;
        if (++wrong == 1 || excess > worst_excess) {
            worst_place = i;
            worst_error = error;
            worst_excess = excess;
        }
    }
    errors.norm = squares == 0 ? 0 : std::sqrt(squares) / acceptance.norm;
    if (wrong > 0)
        result.mismatch =
            fmt::format("{} of {} pairs are wrong; the worst is pair {}: got {}, expected {} ({:.3g} apart)",
                        wrong, count, worst_place, spell_pair(gots, worst_place),
                        spell_pair(expected, worst_place), worst_error);
    if (unwritten > 0)
        result.mismatch +=
            fmt::format("; {} have a word that still holds the poison: it was never written", unwritten);
    return result;
}

}  // namespace hone::detail
