#include "base/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include "base/text.hpp"
#include "hone/error.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr bool is_little_endian = std::endian::native == std::endian::little;

/// In the order of Scalar.
constexpr std::array<std::string_view, 11> npy_codes{"i1", "u1", "i2", "u2", "i4", "u4",
                                                     "i8", "u8", "f2", "f4", "f8"};

/// A named field of each record. Padding has no name.
struct NpyField {
    std::string name;
    std::string descr;
    Shape shape;
};

struct NpyHeader {
    std::string descr;
    std::vector<NpyField> fields;  ///< in its place
    bool is_fortran = false;
    Shape shape;
};

void require_of_header(bool holds, std::string_view cause)
{
    if (!holds)
        throw InputError(fmt::format("the .npy header is damaged: {}", cause));
}

Shape npy_sides(const YAML::Node& list)
{
    constexpr std::size_t max_dimensions = 64;  // NumPy's own limit
    Shape shape;
    for (const std::string& side : list.as<std::vector<std::string>>()) {
        // Python 2 wrote an L after a long integer.
        const char* end = side.data() + side.size() - (side.ends_with('L') ? 1 : 0);
        const auto [stop, error] = std::from_chars(side.data(), end, shape.emplace_back());
        require_of_header(error == std::errc{} && stop == end && shape.size() <= max_dimensions,
                          "the shape is not a short list of sizes");
    }
    return shape;
}

void add_npy_fields(const YAML::Node& list, const std::string& prefix, std::vector<NpyField>& fields)
{
    for (const YAML::Node& field : list) {
        require_of_header(field.IsSequence() && field.size() >= 2 && fields.size() < 4096 &&
                              prefix.size() < 256,
                          "it has no short list of fields");
        const auto name = field[0].as<std::string>();
        if (field[1].IsSequence() && field.size() == 2)
            add_npy_fields(field[1], prefix + name + ".", fields);
        else
            fields.push_back({name.empty() ? "" : prefix + name, field[1].as<std::string>(),
                              field.size() > 2 ? npy_sides(field[2]) : Shape{}});
    }
}

/// It is a Python dictionary, which is YAML once its tuples have square brackets.
NpyHeader read_npy_header(std::string text)
try {
    require_of_header(text.size() < 1 << 16 && text.starts_with('{') && text.ends_with('}'),
                      "it is not a short dictionary");
    std::ranges::replace(text, '(', '[');
    std::ranges::replace(text, ')', ']');
    const YAML::Node keys = YAML::Load(text);
    require_of_header(keys.size() == 3 && keys["descr"] && keys["fortran_order"] && keys["shape"],
                      "it must hold descr, fortran_order and shape, and nothing else");
    NpyHeader header{.is_fortran = keys["fortran_order"].as<bool>(), .shape = npy_sides(keys["shape"])};
    if (keys["descr"].IsSequence())
        add_npy_fields(keys["descr"], "", header.fields);
    else
        header.descr = keys["descr"].as<std::string>();
    return header;
} catch (const YAML::Exception& error) {
    throw InputError(
        fmt::format("the .npy header is damaged: {} at character {}", error.msg, error.mark.pos + 1));
}

DataType npy_type(std::string_view descr)
{
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code == "b1" || code == "?")
        return {Scalar::u8};
    if (code == "c8" || code == "c16")
        return {code == "c8" ? Scalar::f32 : Scalar::f64, 2};
    if (const auto* found = std::ranges::find(npy_codes, code); found != npy_codes.end())
        return {static_cast<Scalar>(found - npy_codes.begin())};

    std::string_view content = "a type that no kernel takes";
    if (code.starts_with('O'))
        content = "Python objects";
    else if (code.starts_with('U') || code.starts_with('S'))
        content = "text";
    else if (code.starts_with('f') || code.starts_with('c'))
        content = "numbers wider than a double";
    throw InputError(fmt::format("the array holds {} (dtype '{}'); save it as integers or floats", content,
                                 descr.substr(0, 20)));
}

/// Splits the header from the data, which stay in `bytes`.
std::string_view take_npy_header(std::string_view& bytes)
{
    if (bytes.starts_with("PK"))
        throw InputError("this is a .npz archive; save one array with numpy.save");
    if (!is_npy(bytes))
        throw InputError(bytes.empty() ? "the file is empty" : "this is not a .npy file");
    const auto take = [&](std::size_t count) {
        if (bytes.size() < count)
            throw InputError("the file is cut short inside its .npy header");
        const std::string_view part = bytes.substr(0, count);
        bytes.remove_prefix(count);
        return part;
    };
    const int version = static_cast<unsigned char>(take(npy_magic.size() + 2)[npy_magic.size()]);
    if (version < 1 || version > 3)
        throw InputError(fmt::format(".npy version {} is unknown; versions 1 to 3 can be read", version));
    std::size_t length = 0;
    const std::string_view digits = take(version == 1 ? 2 : 4);
    for (std::size_t i = digits.size(); i-- > 0;)
        length = length << 8 | static_cast<unsigned char>(digits[i]);
    return take(length);
}

/// Copies elements stored with the first dimension fastest into an array with the last one fastest.
void copy_from_fortran_order(std::string_view data, Array& array)
{
    const Shape& shape = array.shape;
    const std::size_t size = array.type.size_bytes();
    Shape strides(shape.size(), size);
    for (std::size_t axis = shape.size(); axis-- > 1;)
        strides[axis - 1] = strides[axis] * shape[axis];

    Shape index(shape.size());
    std::size_t target = 0;
    for (std::size_t source = 0; source < data.size(); source += size) {
        std::memcpy(&array.bytes[target], &data[source], size);
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            target += strides[axis];
            if (++index[axis] < shape[axis])
                break;
            target -= strides[axis] * shape[axis];
            index[axis] = 0;
        }
    }
}

void require_npy_size(std::uint64_t wanted, std::string_view data)
{
    if (data.size() != wanted)
        throw InputError(fmt::format("the file {}: its header promises {} bytes of data, and {} follow",
                                     data.size() < wanted ? "is cut short" : "holds more than one array",
                                     wanted, data.size()));
}

Array decode_npy(const NpyHeader& header, std::string_view data)
{
    const DataType type = npy_type(header.descr);
    require_npy_size(element_count(header.shape) * type.size_bytes(), data);
    Array array = Array::zeros(type, header.shape);
    if (header.is_fortran)
        copy_from_fortran_order(data, array);
    else
        std::ranges::copy(std::as_bytes(std::span(data)), array.bytes.begin());

    if (header.descr.starts_with(is_little_endian ? '>' : '<')) {
        const auto size = static_cast<std::ptrdiff_t>(size_bytes(type.scalar));
        for (auto scalar = array.bytes.begin(); scalar != array.bytes.end(); scalar += size)
            std::reverse(scalar, scalar + size);
    }
    return array;
}

/// Padding is "|V4".
std::uint64_t npy_field_bytes(const NpyField& field)
{
    std::uint32_t padding = 0;
    if (field.descr.starts_with("|V"))
        std::from_chars(field.descr.data() + 2, field.descr.data() + field.descr.size(), padding);
    return element_count(
        {element_count(field.shape), padding > 0 ? padding : npy_type(field.descr).size_bytes()});
}

NpyHeader take_parsed_header(std::string_view& bytes)
{
    return read_npy_header(std::string(trim(take_npy_header(bytes))));
}

}  // namespace

bool is_npy(std::string_view bytes)
{
    return bytes.starts_with(npy_magic);
}

NpyOutline npy_outline(std::string_view start)
{
    const NpyHeader header = take_parsed_header(start);
    const bool has_records = !header.fields.empty();
    return {header.shape, has_records ? 1 : npy_type(header.descr).lanes, has_records};
}

Array parse_npy(std::string_view bytes)
{
    const NpyHeader header = take_parsed_header(bytes);
    if (!header.fields.empty())
        throw InputError(
            "the array holds records with named fields, which only a buffer of structs takes; save "
            "each field as its own array");
    return decode_npy(header, bytes);
}

Named<Array> parse_npy_records(std::string_view bytes)
{
    const NpyHeader header = take_parsed_header(bytes);
    if (header.is_fortran && header.shape.size() > 1)
        throw InputError("the records are in Fortran order; save numpy.ascontiguousarray of them");
    std::uint64_t stride = 0;
    for (const NpyField& field : header.fields)
        stride = element_count({stride + npy_field_bytes(field)});
    require_npy_size(element_count({element_count(header.shape), stride}), bytes);

    Named<Array> arrays;
    for (std::uint64_t offset = 0; const NpyField& field : header.fields) {
        const std::uint64_t size = npy_field_bytes(field);
        std::string data;
        for (std::uint64_t at = offset; at < bytes.size(); at += stride)
            data += bytes.substr(at, size);
        offset += size;
        Shape shape = header.shape;
        shape.insert(shape.end(), field.shape.begin(), field.shape.end());
        if (!field.name.empty())
            arrays.set(field.name, decode_npy({.descr = field.descr, .shape = shape}, data));
    }
    return arrays;
}

std::string format_npy(const Array& array)
{
    const DataType type = array.type;
    std::string_view code = npy_codes[static_cast<std::size_t>(type.scalar)];
    Shape shape = array.shape;
    if (type.lanes == 2 && type.scalar >= Scalar::f32)
        code = type.scalar == Scalar::f32 ? "c8" : "c16";
    else if (type.lanes > 1)
        shape.push_back(type.lanes);

    const char order = size_bytes(type.scalar) == 1 ? '|' : is_little_endian ? '<' : '>';
    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", order,
                                     code, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    // The data start at a multiple of 64 bytes, so that the file can be mapped.
    header.append(63 - (npy_magic.size() + 4 + header.size()) % 64, ' ').append("\n");

    std::string file(npy_magic);
    file += {1, 0, static_cast<char>(header.size() & 255), static_cast<char>(header.size() >> 8)};
    file += header;
    const std::string_view data(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
    file.reserve(file.size() + data.size());
    if (type.lanes == type.stored_lanes()) {
        file += data;
    } else {
        for (std::size_t first = 0; first < data.size(); first += type.size_bytes())
            file += data.substr(first, type.lanes * size_bytes(type.scalar));
    }
    return file;
}

}  // namespace hone::detail
