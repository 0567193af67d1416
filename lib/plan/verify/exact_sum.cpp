#include "plan/verify/exact_sum.hpp"

#include <bit>
#include <cmath>

namespace hone::detail {
namespace {

constexpr int digit_bits = 32;
constexpr std::int64_t digit_mask = 0xffffffff;
constexpr int min_exponent = -1074;

}  // namespace

void ExactSum::add(double term)
{
    if (!std::isfinite(term)) {
        not_finite_ += term;
        return;
    }
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const std::uint64_t field = bits >> 52 & 0x7ff, is_normal = field != 0 ? 1 : 0;
    const std::uint64_t significand = (bits << 12 >> 12) | is_normal << 52;
    const std::uint64_t place = (field - is_normal) / digit_bits, shift = (field - is_normal) % digit_bits;
    const auto upper = static_cast<std::int64_t>(significand >> (digit_bits - shift));
    const std::int64_t sign = 1 - 2 * static_cast<std::int64_t>(bits >> 63);
    digits_[place] += sign * (static_cast<std::int64_t>(significand << shift) & digit_mask);
    digits_[place + 1] += sign * (upper & digit_mask);
    digits_[place + 2] += sign * (upper >> digit_bits);
    if (++since_carry_ == 1U << 29)
        carry();
}

void ExactSum::add_product(double left, double right)
{
    const double product = left * right;
    add(product);
    if (std::isfinite(product))
        add(std::fma(left, right, -product));
}

void ExactSum::add(const ExactSum& other)
{
    for (std::size_t i = 0; i < digits_.size(); ++i)
        digits_[i] += other.digits_[i];
    not_finite_ += other.not_finite_;
    carry();
}

void ExactSum::carry()
{
    for (std::size_t i = 0; i + 1 < digits_.size(); ++i) {
        digits_[i + 1] += digits_[i] >> digit_bits;
        digits_[i] &= digit_mask;
    }
    since_carry_ = 0;
}

double ExactSum::value() const
{
    if (!std::isfinite(not_finite_))
        return not_finite_;
    ExactSum size = *this;
    size.carry();
    // Digits of one sign cannot cancel as they are added up.
    const bool is_negative = size.digits_.back() < 0;
    if (is_negative) {
        for (std::int64_t& digit : size.digits_)
            digit = -digit;
        size.carry();
    }
    double sum = 0;
    for (int i = 0; i < std::ssize(digits_); ++i)
        if (size.digits_[i] != 0)
            sum += std::ldexp(static_cast<double>(size.digits_[i]), digit_bits * i + min_exponent);
    return is_negative ? -sum : sum;
}

std::array<double, 2> ExactSum::pair() const
{
    const double high = value();
    if (!std::isfinite(high))
        return {high, 0};
    ExactSum rest = *this;
    rest.add(-high);
    return {high, rest.value()};
}

}  // namespace hone::detail
