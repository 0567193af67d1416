#include "base/random.hpp"

#include <cmath>
#include <numbers>

namespace hone::detail {
namespace {

/// The logarithm from + - * / alone, because libm's last bit differs between machines.
double portable_log(double x)
{
    int exponent = 0;
    double fraction = std::frexp(x, &exponent);
    if (fraction < std::numbers::sqrt2 / 2) {
        fraction *= 2;
        --exponent;
    }
    const double t = (fraction - 1) / (fraction + 1);
    double series = 0;
    for (int odd = 21; odd >= 1; odd -= 2)
        series = series * (t * t) + 1.0 / odd;
    return 2 * t * series + exponent * std::numbers::ln2;
}

}  // namespace

std::uint64_t Random::below(std::uint64_t count)
{
    if (count == 0)
        return next();
    const std::uint64_t biased = (0 - count) % count;
    std::uint64_t bits = next();
    while (bits < biased)
        bits = next();
    return bits % count;
}

double Random::normal()
{
    // Marsaglia's polar method.
    for (;;) {
        const double x = uniform(-1, 1);
        const double y = uniform(-1, 1);
        const double square = x * x + y * y;
        if (square > 0 && square < 1)
            return x * std::sqrt(-2 * portable_log(square) / square);
    }
}

}  // namespace hone::detail
