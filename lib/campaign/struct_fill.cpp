#include "campaign/struct_fill.hpp"

#include <fmt/format.h>

namespace hone::detail {
namespace {

/// The fields that are no structs, in the order of their layout.
std::vector<const spec::Argument*> leaves_of(const spec::Argument& owner)
{
    std::vector<const spec::Argument*> leaves;
    for (const spec::Argument& field : owner.fields) {
        if (field.fields.empty())
            leaves.push_back(&field);
        std::ranges::copy(leaves_of(field), std::back_inserter(leaves));
    }
    return leaves;
}

}  // namespace

Fill read_struct_fill(const spec::Argument& buffer, const Fields& fields, const Named<Array>& given,
                      const FillReader& read)
{
    const std::string& name = buffer.name.text;
    const std::vector<const spec::Argument*> leaves = leaves_of(buffer);
    const bool is_each_given = std::ranges::all_of(
        fields, [&](const Field& field) { return given.contains(name + "." + field.name); });
    const std::optional<Fill> shared =
        buffer.fill && !is_each_given ? read(*buffer.fill, name) : std::nullopt;
    if (shared && shared->kind == FillKind::file) {
        if (const auto own =
                std::ranges::find_if(leaves, [](const auto* leaf) { return leaf->fill.has_value(); });
            own != leaves.end())
            fail_at((*own)->fill->location, fmt::format("the file of '{}' fills every field", name));
        return *shared;
    }
    Fill whole{.location = buffer.location, .fields = fields};
    for (std::size_t i = 0; i < fields.size(); ++i) {
        const Scalar scalar = fields[i].type.scalar;
        std::optional<Fill> part = leaves[i]->fill && !given.contains(name)
                                       ? read(*leaves[i]->fill, name + "." + fields[i].name)
                                       : std::nullopt;
        // `fill: normal` is meant for the floats.
        if (!part && shared &&
            (is_float(scalar) || (shared->kind != FillKind::uniform && shared->kind != FillKind::normal)))
            part = shared;
        whole.parts.push_back(part.value_or(default_fill(scalar)));
    }
    return whole;
}

void refuse_field_fills(const spec::Argument& buffer)
{
    for (const spec::Argument* leaf : leaves_of(buffer))
        if (leaf->fill)
            fail_at(leaf->fill->location, "only the fields of an input or an inout take fills");
}

void require_zero_fill(const ExpressionList& value)
{
    if (value.items.size() != 1 || !value.items[0].is_constant() || value.items[0].evaluate() != Value(0))
        fail_at(value.location, "on the device, structs can be filled only with 0");
}

}  // namespace hone::detail
