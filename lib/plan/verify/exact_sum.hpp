#pragma once

#include <array>
#include <cstdint>

namespace hone::detail {

/// A sum of doubles that is never rounded: one fixed-point number across their whole range.
class ExactSum {
public:
    void add(double term);
    /// Exact unless the product overflows, or has bits below the least double.
    void add_product(double left, double right);
    void add(const ExactSum& other);

    /// Within an ULP of the sum, and zero only if that is. Infinite and NaN terms give what IEEE 754 says.
    [[nodiscard]] double value() const;
    /// `value`, and the same of what that leaves over.
    [[nodiscard]] std::array<double, 2> pair() const;

private:
    void carry();

    /// Digit k counts units of 2^(32 k - 1074). Its other bits hold carries, so that few additions need one.
    std::array<std::int64_t, 68> digits_{};
    std::uint32_t since_carry_ = 0;
    double not_finite_ = 0;
};

}  // namespace hone::detail
