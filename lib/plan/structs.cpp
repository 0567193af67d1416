#include "plan/structs.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "plan/layout.hpp"

namespace hone::detail {
namespace {

/// Each number of a field that has several, as a field of its own.
Fields numbers_of(const Field& field)
{
    const DataType type = field.type;
    const std::size_t lanes = type.lanes;
    Fields numbers;
    for (std::size_t i = 0; i < field.count * lanes; ++i)
        numbers.push_back({field.count == 1 && lanes <= 4 ? fmt::format("{}.{}", field.name, "xyzw"[i])
                                                          : fmt::format("{}.s{}", field.name, i),
                           field.offset + i / lanes * type.size_bytes() + i % lanes * size_bytes(type.scalar),
                           {type.scalar}});
    return numbers.size() == 1 ? Fields{field} : numbers;
}

}  // namespace

Shape field_shape(Shape structs, const Field& field)
{
    structs.pop_back();
    if (field.count > 1)
        structs.push_back(field.count);
    return structs;
}

Array field_of(const Array& structs, const Field& field)
{
    Array values = Array::zeros(field.type, field_shape(structs.shape, field));
    const std::size_t size = field.count * field.type.size_bytes();
    for (std::size_t i = 0; i < values.bytes.size() / size; ++i)
        std::memcpy(&values.bytes[i * size], &structs.bytes[i * structs.shape.back() + field.offset], size);
    return values;
}

void set_field(Array& structs, const Field& field, const Array& values)
{
    const std::size_t size = field.count * field.type.size_bytes();
    for (std::size_t i = 0; i < values.bytes.size() / size; ++i)
        std::memcpy(&structs.bytes[i * structs.shape.back() + field.offset], &values.bytes[i * size], size);
}

void declare_buffer(Scope& scope, const std::string& name, const Fields& fields)
{
    if (fields.empty())
        scope.set_array(name);
    for (const Field& field : fields) {
        std::vector<std::string> arrays;
        for (const Field& number : numbers_of(field))
            scope.set_array(arrays.emplace_back(name + "." + number.name));
        if (arrays.size() > 1)
            scope.set_columns(name + "." + field.name, std::move(arrays));
    }
}

std::string buffer_behind(const std::string& array)
{
    return array.substr(0, array.find('.'));
}

Named<Array> readable_arrays(const std::vector<std::string>& names, const Named<Array>& buffers,
                             const Named<Fields>& fields)
{
    Named<Array> arrays;
    for (const std::string& name : names) {
        const std::string buffer = buffer_behind(name);
        if (buffer == name) {
            arrays.set(name, flattened(buffers.at(name)));
            continue;
        }
        for (const Field& field : fields.at(buffer))
            for (const Field& number : numbers_of(field))
                if (number.name == name.substr(buffer.size() + 1))
                    arrays.set(name, field_of(buffers.at(buffer), number));
    }
    return arrays;
}

}  // namespace hone::detail
