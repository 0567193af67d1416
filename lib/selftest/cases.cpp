#include "selftest/cases.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "plan/verify/exact_sum.hpp"
#include "plan/verify/pairs.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t random_samples = 8192;

/// Makes operands that come near the bounds: significands next to a power of two, low words of a full half
/// ULP, and sums that cancel. Their exponents keep every word clear of overflow and underflow.
class OperandMaker {
public:
    explicit OperandMaker(Scalar scalar) : scalar_(scalar), bits_(significand_bits(scalar)) {}

    [[nodiscard]] double number(Random& random, int exponent) const
    {
        const double steps = std::ldexp(1.0, bits_ - 1);
        const double near = std::floor(std::exp2(random.uniform(0, bits_ / 2.0))) - 1;
        const std::array fractions{near, steps - 1 - near, std::floor(random.uniform() * steps)};
        const double fraction = fractions.at(std::min<std::uint64_t>(random.below(4), 2));
        return std::ldexp((random.chance(0.5) ? -1 : 1) * (1 + fraction / steps), exponent);
    }

    [[nodiscard]] static int exponent(Random& random, int spread)
    {
        return static_cast<int>(random.below(2 * spread + 1)) - spread;
    }

    /// A low word to go with `high`.
    [[nodiscard]] double low_word(Random& random, double high) const
    {
        const int gap = random.chance(0.75) ? 0 : static_cast<int>(random.below(12));
        const double low = number(random, std::ilogb(high) - bits_ - 1 - gap);
        // Below a power of two the spacing is half as wide.
        return rounded(high + low) == high ? low : low / 2;
    }

    /// Two pairs of about any ratio, or that nearly cancel.
    [[nodiscard]] CaseOperands pairs(Random& random, int spread) const
    {
        CaseOperands made;
        const int first = exponent(random, 8);
        made.a[0] = number(random, first);
        made.b[0] = number(random, first + exponent(random, random.chance(0.5) ? 1 : spread));
        if (random.chance(0.25))
            made.b[0] = rounded(-made.a[0] * (1 + std::ldexp(exponent(random, 3), 1 - bits_)));
        made.a[1] = low_word(random, made.a[0]);
        made.b[1] = low_word(random, made.b[0]);
        return made;
    }

    /// The first lanes of two vectors. Every other sample has products that nearly cancel.
    [[nodiscard]] CaseOperands vectors(Random& random, std::size_t lanes) const
    {
        CaseOperands made;
        const bool cancels = random.chance(0.5);
        for (std::size_t i = 0; i < lanes; ++i) {
            made.a.at(i) = number(random, exponent(random, 10));
            made.b.at(i) = number(random, exponent(random, 10));
            if (const std::size_t twin = lanes - 1 - i; cancels && twin < i)
                made.b.at(i) = rounded(-made.a.at(twin) * made.b.at(twin) / made.a.at(i));
        }
        return made;
    }

private:
    [[nodiscard]] double rounded(double value) const
    {
        return scalar_ == Scalar::f32 ? static_cast<float>(value) : value;
    }

    Scalar scalar_;
    int bits_;
};

/// |got - exact| / scale, where a scale of 0 allows no error.
double share_missed(ExactSum exact, const CasePair& got, double scale)
{
    exact.add(-got[0]);
    exact.add(-got[1]);
    const double miss = std::abs(exact.value());
    return miss == 0 ? 0 : miss / std::abs(scale);
}

double error_of_sum(const CaseOperands& operands, const CasePair& got)
{
    ExactSum exact;
    for (const double word : {operands.a[0], operands.a[1], operands.b[0], operands.b[1]})
        exact.add(word);
    return share_missed(exact, got, exact.value());
}

ExactSum product_of_pairs(const CasePair& left, const CasePair& right)
{
    ExactSum exact;
    for (const double first : left)
        for (const double second : right)
            exact.add_product(first, second);
    return exact;
}

double error_of_product(const CaseOperands& operands, const CasePair& got)
{
    const ExactSum exact = product_of_pairs({operands.a[0], operands.a[1]}, {operands.b[0], operands.b[1]});
    return share_missed(exact, got, exact.value());
}

/// A quotient is off by the same share as its product with the divisor is.
double error_of_quotient(const CaseOperands& operands, const CasePair& got)
{
    const CasePair dividend{operands.a[0], operands.a[1]};
    return share_missed(product_of_pairs(got, {operands.b[0], operands.b[1]}), dividend,
                        dividend[0] + dividend[1]);
}

double error_of_dot(const CaseOperands& operands, const CasePair& got)
{
    ExactSum exact;
    double magnitudes = 0;
    for (std::size_t i = 0; i < operands.a.size(); ++i) {
        exact.add_product(operands.a.at(i), operands.b.at(i));
        magnitudes += std::abs(operands.a.at(i) * operands.b.at(i));
    }
    return share_missed(exact, got, magnitudes);
}

double error_of_series(const CaseOperands& operands, const CasePair& got)
{
    ExactSum exact;
    double magnitudes = 0;
    for (const auto* terms : {&operands.a, &operands.b}) {
        for (const double term : *terms) {
            exact.add(term);
            magnitudes += std::abs(term);
        }
    }
    return share_missed(exact, got, magnitudes);
}

/// The answer is the sum of two doubles, so that it can have more bits than one.
ArithmeticCase known_case(std::string name, std::string expression, const CaseOperands& operands,
                          const CasePair& answer)
{
    return {.name = std::move(name),
            .expression = std::move(expression),
            .used = 0,
            .make = [operands](Random&) { return operands; },
            .error =
                [answer](const CaseOperands&, const CasePair& got) {
                    ExactSum exact;
                    exact.add(answer[0]);
                    exact.add(answer[1]);
                    return share_missed(exact, got, answer[0]);
                }};
}

/// With x_k = 2^(15 - k), and sums that have more bits than a float. For double, x_k = 4^(15 - k).
CaseGroup exact_values(Scalar scalar)
{
    const bool is_float = scalar == Scalar::f32;
    CaseOperands powers, series;
    for (int k = 0; k < 16; ++k)
        powers.a.at(k) = powers.b.at(k) = std::ldexp(1.0, (is_float ? 1 : 2) * (15 - k));
    for (int k = 0; k < 32; ++k)
        (k < 16 ? series.a : series.b).at(k % 16) =
            is_float ? (k <= 25 ? std::ldexp(1.0, 25 - k) : 0) : std::ldexp(3.0, 2 * (31 - k));
    const double root = is_float ? 4097 : 0x1p27 + 1;
    const auto answer = [&](double single, std::uint64_t wide) {
        const std::uint64_t low = wide % (1U << 16);
        return is_float ? CasePair{single, 0}
                        : CasePair{static_cast<double>(wide - low), static_cast<double>(low)};
    };
    return {
        "exact_values",
        1,
        {known_case("kahan_sum", "kahan_series(a, b)", series, answer(67108863, 0xffffffffffffffff)),
         known_case("comp_prod", "comp_prod(a.s0, b.s0)", {{root}, {root}},
                    answer(16785409, 0x40000010000001)),
         known_case("comp_dot2", "comp_dot2(a.s0e, b.s1f)", powers, answer(536870914, 0x400000000000004)),
         known_case("comp_dot3", "comp_dot3(a.s04c, b.s3bf)", powers, answer(134250504, 0x40000040000040)),
         known_case("comp_dot4", "comp_dot4(a.s048c, b.s37bf)", powers, answer(134744072, 0x40004000400040)),
         known_case("comp_dot8", "comp_dot8(a.even, b.odd)", powers, answer(572662306, 0x404040404040404)),
         known_case("comp_dot16", "comp_dot16(a, b)", powers, answer(1431655765, 0x1111111111111111))}};
}

/// A number is a pair whose low word is zero.
auto pairs_of(Scalar scalar, int spread, bool is_left_pair, bool is_right_pair)
{
    return [=, maker = OperandMaker(scalar)](Random& random) {
        CaseOperands made = maker.pairs(random, spread);
        made.a[1] = is_left_pair ? made.a[1] : 0;
        made.b[1] = is_right_pair ? made.b[1] : 0;
        return made;
    };
}

CaseGroup error_free(Scalar scalar)
{
    const auto numbers = pairs_of(scalar, significand_bits(scalar) + 4, false, false);
    const auto larger_first = [numbers](Random& random) {
        CaseOperands made = numbers(random);
        if (std::abs(made.a[0]) < std::abs(made.b[0]))
            std::swap(made.a, made.b);
        return made;
    };
    return {"error_free",
            random_samples,
            {{"two_sum", "two_sum(a.s0, b.s0)", 1, 0, numbers, error_of_sum},
             {"fast_two_sum", "fast_two_sum(a.s0, b.s0)", 1, 0, larger_first, error_of_sum},
             {"comp_prod", "comp_prod(a.s0, b.s0)", 1, 0, numbers, error_of_product}}};
}

CaseGroup double_word(Scalar scalar)
{
    struct Operation {
        const char* name;
        double bound;
        int spread;
        double (*error)(const CaseOperands&, const CasePair&);
    };
    // In full, the bound of a sum is 3u^2 / (1 - 4u).
    const int bits = significand_bits(scalar);
    const double sum_bound = 3 / (1 - std::ldexp(4.0, -bits));
    CaseGroup group{"double_word", random_samples};
    for (const auto& [name, bound, spread, error] : {Operation{"dw_add", sum_bound, bits + 4, error_of_sum},
                                                     {"compensated_sum", sum_bound, bits + 4, error_of_sum},
                                                     {"dw_mul", 6, 8, error_of_product},
                                                     {"dw_div", 10, 8, error_of_quotient}})
        for (const auto& [left, right] : {std::pair{true, true}, {true, false}, {false, true}})
            group.cases.push_back(
                {fmt::format("{}({}, {})", name, left ? "pair" : "number", right ? "pair" : "number"),
                 fmt::format("{}(a.s0{}, b.s0{})", name, left ? "1" : "", right ? "1" : ""), 2, bound,
                 pairs_of(scalar, spread, left, right), error});
    return group;
}

CaseGroup accumulation(Scalar scalar)
{
    const auto vectors = [maker = OperandMaker(scalar)](std::size_t lanes) {
        return [=](Random& random) { return maker.vectors(random, lanes); };
    };
    // Kahan's bound is 2u, and n times a few u^2.
    const double kahan_bound = std::ldexp(2.0, significand_bits(scalar)) + 256;
    CaseGroup group{"accumulation",
                    random_samples,
                    {{"kahan_sum", "kahan_series(a, b)", 16, kahan_bound, vectors(16), error_of_series}}};
    for (const std::size_t lanes : {2, 3, 4, 8, 16})
        group.cases.push_back(
            {fmt::format("comp_dot{}", lanes),
             fmt::format("comp_dot{0}(a.s{1}, b.s{1})", lanes, std::string_view("0123456789abcdef", lanes)),
             lanes, 3 * std::ceil(std::log2(lanes)), vectors(lanes), error_of_dot});
    return group;
}

}  // namespace

std::vector<CaseGroup> case_groups(Scalar scalar)
{
    return {exact_values(scalar), error_free(scalar), double_word(scalar), accumulation(scalar)};
}

}  // namespace hone::detail
