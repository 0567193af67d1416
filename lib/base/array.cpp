#include "base/array.hpp"

#include <algorithm>

#include "hone/error.hpp"

namespace hone::detail {

std::uint64_t element_count(const Shape& shape)
{
    constexpr std::uint64_t limit = std::uint64_t{1} << 56;
    std::uint64_t count = 1;
    for (const std::uint64_t side : shape) {
        if (side != 0 && count > limit / side)
            throw InputError("the shape has more elements than any memory holds");
        count *= side;
    }
    return count;
}

Array Array::zeros(DataType type, Shape shape)
{
    const std::size_t size = element_count(shape) * type.size_bytes();
    return {type, std::move(shape), Bytes(size)};
}

double Array::get(std::size_t scalar_index) const
{
    return with_scalar(type.scalar, [&]<class T>(T) { return static_cast<double>(as<T>()[scalar_index]); });
}

void Array::set(std::size_t scalar_index, double value)
{
    with_scalar(type.scalar, [&]<class T>(T) { as<T>()[scalar_index] = convert_scalar<T>(value); });
}

Array Array::converted(Scalar scalar) const
{
    Array result = zeros({scalar, type.lanes}, shape);
    with_scalar(type.scalar, [&]<class From>(From) {
        with_scalar(scalar, [&]<class To>(To) {
            const auto from = as<From>();
            std::transform(from.begin(), from.end(), result.as<To>().begin(), convert_scalar<To, From>);
        });
    });
    return result;
}

}  // namespace hone::detail
