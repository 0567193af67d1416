#pragma once

#include <functional>

#include "campaign/fill.hpp"

namespace hone::detail {

/// Reads the fill of the array with this name. Nothing if that is not to be read.
using FillReader = std::function<std::optional<Fill>(const spec::Fill& fill, const std::string& name)>;

/// The fill of an input of structs: one file, or for each field its own fill, else the buffer's, else the
/// default. `given` holds arrays that a program puts in place of fills, as "bodies" or "bodies.x".
[[nodiscard]] Fill read_struct_fill(const spec::Argument& buffer, const Fields& fields,
                                    const Named<Array>& given, const FillReader& read);

/// Fails if a field has a fill, which only those of an input can.
void refuse_field_fills(const spec::Argument& buffer);

/// A device fills structs byte by byte.
void require_zero_fill(const ExpressionList& value);

}  // namespace hone::detail
