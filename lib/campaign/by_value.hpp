#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/context.hpp"
#include "plan/layout.hpp"
#include "plan/structs.hpp"

namespace hone::detail {

/// A type's name, or an expression that gives one.
struct TypeExpression {
    Expression name{Value()};
    std::optional<DataType> fixed;

    [[nodiscard]] DataType evaluate(const Configuration& values) const;
    /// Every type that the parameters can give.
    [[nodiscard]] std::vector<DataType> choices(const std::vector<Parameter>& parameters) const;
    [[nodiscard]] std::string canonical() const { return fixed ? fixed->name() : name.canonical(); }
};

[[nodiscard]] TypeExpression read_type(const Text& node, Context& context);

/// A name that `read_type` reads as this type.
[[nodiscard]] std::string campaign_type_name(DataType type);

/// What a kernel takes by value: a scalar, a vector or a struct. It also lays out a buffer's structs.
struct ByValue {
    std::string name;  ///< of a field
    TypeExpression type;
    ExpressionList numbers;
    ExpressionList shape;         ///< of an array inside a struct
    std::vector<ByValue> fields;  ///< empty unless it is a struct
    bool is_packed = false;
    std::set<std::string> variables;  ///< those that `numbers` read
    bool follows_loop = false;        ///< if so it is encoded as zeros, and each round sets it

    /// One scalar of the encoded value, and the field that it belongs to.
    struct Place {
        const ByValue* field = nullptr;
        std::size_t offset = 0;
        Scalar scalar = Scalar::i32;
    };

    struct Encoded {
        Bytes bytes;
        std::size_t alignment = 1;
        std::vector<Place> places;
        Fields fields;
    };

    [[nodiscard]] bool is_struct() const { return !fields.empty(); }

    /// Laid out as OpenCL C does: each field at a multiple of its size, and zeros between.
    [[nodiscard]] Encoded encode(const Configuration& values) const;
    /// Every expression but the types.
    [[nodiscard]] ExpressionList expressions() const;
    [[nodiscard]] std::string canonical() const;
};

[[nodiscard]] ByValue read_by_value(const spec::Argument& given, Context& context);

}  // namespace hone::detail
