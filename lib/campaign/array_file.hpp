#pragma once

#include <filesystem>

#include "base/array.hpp"
#include "base/location.hpp"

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

/// Reads a .npy file, or the bytes of an array with this layout. The result is `reshaped`.
[[nodiscard]] Array read_array_file(const std::filesystem::path& path, const Layout& layout,
                                    const Location& where);

/// Stands for the type and the content.
[[nodiscard]] std::string digest_of(const Array& array);

}  // namespace hone::detail
