#pragma once

#include "campaign/array_file.hpp"
#include "plan/fill.hpp"

namespace hone::detail {

/// What an expression of elements can read: `i`, and some buffers.
struct ElementScope {
    Scope scope;
    Named<Fields> buffers;

    void add_buffer(const std::string& name, const Fields& fields);
};

[[nodiscard]] Fill read_fill(const spec::Fill& given, Context& context, const ElementScope& elements);

/// An expression in `i`, or `{file: ...}`.
[[nodiscard]] Fill read_expected(const spec::Fill& given, Context& context, const ElementScope& elements);

[[nodiscard]] Fill fill_from_expression(const Term& node, Context& context, const ElementScope& elements,
                                        std::string_view what);

/// For an input that names none: random values that are safe in most arithmetic.
[[nodiscard]] Fill default_fill(Scalar scalar);

}  // namespace hone::detail
