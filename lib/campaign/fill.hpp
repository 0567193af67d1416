#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "base/random.hpp"
#include "campaign/array_file.hpp"
#include "campaign/context.hpp"

namespace hone::detail {

/// Where an array's values come from: an input's `fill`, or an output's `expected`.
struct Fill {
    /// In the order of the words that name them.
    enum class Kind : std::uint8_t {
        constant,
        uniform,
        normal,
        integers,
        linear,
        identity,
        expression,
        file
    };

    Kind kind = Kind::constant;
    ExpressionList operands;
    std::filesystem::path path;
    std::shared_ptr<const Array> data;  ///< a file's, once it is read, or what a program gave instead
    Location location;

    [[nodiscard]] bool is_random() const { return kind >= Kind::uniform && kind <= Kind::integers; }

    /// The arrays that an expression reads.
    [[nodiscard]] std::vector<std::string> arrays() const;

    /// Finds what mistakes it can without making the array: an expression is tried at both ends.
    void check(const Layout& layout, const Named<Array>& inputs) const;

    /// `inputs` holds those that an expression may read.
    [[nodiscard]] Array make(const Layout& layout, Random random, const Named<Array>& inputs) const;

    /// A file must have been read.
    [[nodiscard]] std::string canonical() const;
};

/// `element_scope` is that of an expression: it has `i`, and the arrays that may be read.
[[nodiscard]] Fill read_fill(const spec::Fill& given, Context& context, const Scope& element_scope);

/// An expression in `i`, or `{file: ...}`.
[[nodiscard]] Fill read_expected(const spec::Fill& given, Context& context, const Scope& element_scope);

/// For an input that names none: random values that are safe in most arithmetic.
[[nodiscard]] Fill default_fill(Scalar scalar);

}  // namespace hone::detail
