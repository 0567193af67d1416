#include "plan/size_point.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.hpp"

namespace hone::detail {

SizePoint::SizePoint(const Variables& variables)
{
    coordinates_.reserve(variables.size());
    for (const auto& [name, value] : variables)
        add(hash_text(name), value);
    std::ranges::sort(coordinates_, {}, &Coordinate::axis);
}

void SizePoint::add(std::uint64_t axis, const Value& value)
{
    if (value.is_list() && !value.as_list().empty()) {
        std::array<std::uint64_t, 3> place{axis, value.as_list().size(), 0};
        for (const Value& item : value.as_list()) {
            add(hash_bytes(std::as_bytes(std::span(place))), item);
            ++place.back();
        }
    } else if (!value.is_number() || !std::isfinite(value.as_float())) {
        coordinates_.push_back({axis, static_cast<double>(hash_text(value.to_string())), 0, true});
    } else {
        const double number = value.as_float();
        coordinates_.push_back({axis, number, number > 0 ? std::log(number) : 0, value.is_bool()});
    }
}

double SizePoint::distance(const Coordinate& left, const Coordinate& right)
{
    if (left.is_category || right.is_category)
        return other_kind_distance;
    // asinh is a logarithm that also takes zero and negative numbers.
    return std::abs(left.value > 0 && right.value > 0 ? left.logarithm - right.logarithm
                                                      : std::asinh(left.value) - std::asinh(right.value));
}

SizePoint::Comparison SizePoint::compare(const SizePoint& other) const
{
    Comparison result;
    std::size_t shared = 0;
    auto theirs = other.coordinates_.begin();
    for (const Coordinate& ours : coordinates_) {
        while (theirs != other.coordinates_.end() && theirs->axis < ours.axis)
            ++theirs;
        if (theirs == other.coordinates_.end() || theirs->axis != ours.axis)
            continue;
        ++shared;
        if (ours.value != theirs->value) {
            result.distance += distance(ours, *theirs);
            result.is_met = false;
        }
    }
    const std::size_t unshared = coordinates_.size() + other.coordinates_.size() - 2 * shared;
    result.distance += other_kind_distance * static_cast<double>(unshared);
    result.is_met &= shared == coordinates_.size();
    return result;
}

}  // namespace hone::detail
