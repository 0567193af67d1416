#include "campaign/array_file.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/npy.hpp"
#include "base/text.hpp"
#include "campaign/by_value.hpp"
#include "campaign/source/source.hpp"

namespace hone::detail {
namespace {

/// With lanes as a last dimension, and without sides of 1.
Shape scalar_shape(Shape shape, int lanes)
{
    shape.push_back(lanes);
    std::erase(shape, 1);
    return shape;
}

std::string describe_layout(DataType type, const Shape& shape)
{
    return type.name() + Value(Value::List(shape.begin(), shape.end())).to_string();
}

/// Copies vectors of three between places that are `from_step` and `to_step` scalars apart.
void copy_triples(const Array& from, std::size_t from_step, Array& to, std::size_t to_step)
{
    const std::size_t size = size_bytes(from.type.scalar);
    for (std::size_t i = 0; i < from.scalar_count() / from_step; ++i)
        std::memcpy(&to.bytes[i * to_step * size], &from.bytes[i * from_step * size], 3 * size);
}

}  // namespace

Array flattened(Array array)
{
    const Shape shape{element_count(array.shape) * array.type.lanes};
    if (array.type.lanes != 3)
        return {{array.type.scalar}, shape, std::move(array.bytes)};
    Array flat = Array::zeros({array.type.scalar}, shape);
    copy_triples(array, 4, flat, 3);
    return flat;
}

Array reshaped(Array array, const Layout& layout)
{
    if (array.bytes.size() != element_count(array.shape) * array.type.size_bytes())
        throw InputError("the array's bytes do not match its own shape");
    const Shape given = scalar_shape(array.shape, array.type.lanes);
    const Shape wanted = scalar_shape(layout.shape, layout.type.lanes);
    // A flat array suits any shape, but 4 x 3 for 3 x 4 is a mistake.
    if (element_count(given) != layout.scalar_count() || (given.size() == wanted.size() && given != wanted))
        throw InputError(fmt::format("it holds {}, and the argument is {}",
                                     describe_layout(array.type, array.shape),
                                     describe_layout(layout.type, layout.shape)));
    const DataType type{array.type.scalar, layout.type.lanes};
    Array flat = flattened(std::move(array));
    if (type.lanes != 3)
        return {type, layout.shape, std::move(flat.bytes)};
    Array padded = Array::zeros(type, layout.shape);
    copy_triples(flat, 3, padded, 4);
    return padded;
}

Array narrowed(Array array, Scalar scalar)
{
    if (array.type.scalar == scalar)
        return array;
    const bool is_integer = !is_float(array.type.scalar) && array.type.scalar != Scalar::u64;
    const Array exact = array.converted(is_integer ? Scalar::i64 : Scalar::f64);
    for (std::size_t i = 0; i < exact.scalar_count(); ++i) {
        const Value value = is_integer ? Value(exact.as<std::int64_t>()[i]) : Value(exact.as<double>()[i]);
        if (!holds_number(scalar, value))
            throw InputError(fmt::format("its value {} at index {} does not fit the type {}",
                                         value.to_string(), i, DataType{scalar}.name()));
    }
    return array.converted(scalar);
}

Array read_array_file(const std::filesystem::path& path, const Layout& layout, const Location& where)
{
    // Room for the widest scalars and any header, so that a wrong size can usually be explained.
    const std::uint64_t max_bytes =
        std::min(layout.scalar_count(), std::uint64_t{1} << 56) * 16 + (256 << 20);
    const std::string content = read_named_file(path, where, max_bytes);
    return located(where, path.string(), [&] {
        const std::string extension = to_lower(path.extension().string());
        if (is_npy(content) || extension == ".npy" || extension == ".npz")
            return reshaped(parse_npy(content), layout);
        const std::uint64_t wanted = element_count(layout.shape) * layout.type.size_bytes();
        if (content.size() != wanted)
            throw InputError(fmt::format("it holds {} bytes, and {} as raw bytes takes {}", content.size(),
                                         describe_layout(layout.type, layout.shape), wanted));
        const auto bytes = std::as_bytes(std::span(content));
        return Array{layout.type, layout.shape, {bytes.begin(), bytes.end()}};
    });
}

std::string digest_of(const Array& array)
{
    return array.type.name() + ":" + digest(array.bytes);
}

}  // namespace hone::detail
