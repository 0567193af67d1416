#pragma once

#include <optional>
#include <string_view>

#include "base/json_document.hpp"

namespace hone::detail {

/// A unit of time, as it is spelt out or abbreviated.
class TimeUnit {
public:
    /// Milliseconds.
    TimeUnit() = default;

    [[nodiscard]] static std::optional<TimeUnit> parse(std::string_view name);
    /// Throws InputError if the field is no such unit.
    [[nodiscard]] static TimeUnit read(const JsonField& field);

    [[nodiscard]] double to_ms(double value) const { return value * factor_; }

private:
    explicit TimeUnit(double factor) : factor_(factor) {}

    double factor_ = 1;
};

/// How many of `to` make one of `from`, if they differ only in an SI prefix: 1000 from "J" to "mJ".
[[nodiscard]] std::optional<double> units_in(std::string_view from, std::string_view to);

}  // namespace hone::detail
