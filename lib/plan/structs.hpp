#pragma once

#include <string>
#include <vector>

#include "base/array.hpp"
#include "hone/named.hpp"

// A buffer of structs is an array of bytes, whose last dimension is one struct.

namespace hone::detail {

class Scope;

/// A number, a vector or an array of either, inside a struct.
struct Field {
    std::string name;  ///< "inner.x" inside a nested struct
    std::size_t offset = 0;
    DataType type;
    std::uint64_t count = 1;

    bool operator==(const Field&) const = default;
};

/// Empty for what is no buffer of structs.
using Fields = std::vector<Field>;

/// The structs' shape, with the field's count as a last dimension unless that is 1.
[[nodiscard]] Shape field_shape(Shape structs, const Field& field);

/// One field of each struct.
[[nodiscard]] Array field_of(const Array& structs, const Field& field);
/// `values` has the field's type.
void set_field(Array& structs, const Field& field, const Array& values);

/// Lets expressions read a buffer: `x[i]`, or for structs `bodies[i].mass`, `bodies[i].place[0]` and
/// `bodies[i].place.x`.
void declare_buffer(Scope& scope, const std::string& name, const Fields& fields);

/// The buffer behind an array that an expression reads: "bodies" for "bodies.mass".
[[nodiscard]] std::string buffer_behind(const std::string& array);

/// The arrays with these names as an expression wants them, without padding, from the buffers behind them.
[[nodiscard]] Named<Array> readable_arrays(const std::vector<std::string>& names, const Named<Array>& buffers,
                                           const Named<Fields>& fields);

}  // namespace hone::detail
