#pragma once

#include <optional>

#include "base/array.hpp"
#include "space/expr/expression_list.hpp"

// Fitting a user's numbers and arrays to an argument's type and shape.

namespace hone::detail {

/// The type and shape that an argument's data must have.
struct Layout {
    DataType type;
    Shape shape;

    /// Without the padding of vectors of three.
    [[nodiscard]] std::uint64_t scalar_count() const { return element_count(shape) * type.lanes; }
};

/// A user's array with this layout's lanes and shape, and its own scalar type. Throws InputError, with the
/// cause alone, if it has another size or is transposed.
[[nodiscard]] Array reshaped(Array array, const Layout& layout);

/// Rounds floats, but throws InputError, with the cause alone, if a value does not fit.
[[nodiscard]] Array narrowed(Array array, Scalar scalar);

/// The scalars in a row, without padding.
[[nodiscard]] Array flattened(Array array);

/// "float[3, 4]".
[[nodiscard]] std::string describe_layout(DataType type, const Shape& shape);

/// Stands for the type and the content.
[[nodiscard]] std::string digest_of(const Array& array);

/// Whether `scalar` holds the number: exactly if it is an integer type, and without overflow otherwise.
[[nodiscard]] bool holds_number(Scalar scalar, const Value& number);

/// A ulong that is too large for an expression. It is kept as text.
[[nodiscard]] std::optional<std::uint64_t> large_ulong(std::string_view text);

/// Writes one scalar. Fails, at the expression that gave it, if the number does not fit.
void encode_number(Scalar scalar, const Value& number, const Expression& origin, std::byte* place);

/// Fails unless one number was given for all, or one for each.
void require_number_count(std::size_t given, std::size_t wanted, const Location& where);

/// `count` elements from one number for all, or one for each lane of each.
[[nodiscard]] Bytes encode_elements(DataType type, std::uint64_t count, const ExpressionList& numbers,
                                    const Configuration& values);

}  // namespace hone::detail
