#pragma once

#include <cstdint>
#include <vector>

#include "hone/value.hpp"

namespace hone::detail {

/// Text, a flag or a rank that differs puts two sizes at least this far apart, which no numbers do.
inline constexpr double other_kind_distance = 1000;

/// A problem's variables, in a form that is quick to compare with many others.
class SizePoint {
public:
    explicit SizePoint(const Variables& variables);

    struct Comparison {
        double distance = 0;  ///< the sum of |log(a / b)| over the variables
        bool is_met = true;   ///< the other has each of this one's values, and perhaps more variables
    };

    [[nodiscard]] Comparison compare(const SizePoint& other) const;

private:
    struct Coordinate {
        std::uint64_t axis = 0;  ///< a hash of the variable's name, and of the place in its list
        double value = 0;
        double logarithm = 0;
        bool is_category = false;
    };

    void add(std::uint64_t axis, const Value& value);
    [[nodiscard]] static double distance(const Coordinate& left, const Coordinate& right);

    std::vector<Coordinate> coordinates_;  ///< by axis
};

[[nodiscard]] inline double size_distance(const Variables& left, const Variables& right)
{
    return SizePoint(left).compare(SizePoint(right)).distance;
}

}  // namespace hone::detail
