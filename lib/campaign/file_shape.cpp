#include "campaign/file_shape.hpp"

#include <fmt/format.h>

namespace hone::detail {
namespace {

/// Nothing for a file of raw bytes.
std::optional<NpyOutline> outline_of_input(const spec::Argument& input, const Named<Array>& given,
                                           Context& context)
{
    const std::string& name = input.name.text;
    const spec::Fill& fill = input.fill.value();
    if (!fill.kind || fill.kind->text != "file" ||
        (input.role.value != Role::input && input.role.value != Role::inout))
        fail_at(input.location,
                fmt::format("the argument '{}' needs a 'shape' or a 'value'; only an input that is "
                            "filled from a file can do without",
                            name));
    if (const Array* array = given.find(name))
        return NpyOutline{array->shape, array->type.lanes};
    for (const auto& [field, array] : given)
        if (field.starts_with(name + ".") && !array.shape.empty())
            return NpyOutline{{array.shape[0]}, 1, true};
    return outline_of_file(data_path(fill.operands, context), fill.operands.location());
}

}  // namespace

void define_file_lengths(const CampaignSpec& campaign, const Named<Array>& given, Context& context)
{
    for (const auto& [name, expression] : campaign.input_sizes) {
        const std::size_t first = context.mark();
        context.scope.set_expression(name, context.expression(snippet(campaign.file, expression), name));
        // An expression reads `len(x)` under the name `x`.
        for (const std::string& read : Formula::parse(name, {.file = campaign.file}).names())
            if (read == name || context.scope.find(read) == nullptr)
                context.set_sources(read, context.reads_since(first));
    }
    for (const spec::Argument& input : campaign.arguments) {
        if (input.shape || !input.fill || !input.fields.empty())
            continue;
        if (const auto outline = outline_of_input(input, given, context)) {
            const Shape& shape = outline->shape;
            context.scope.set_length(input.name.text, element_count(shape) * outline->lanes);
            context.scope.set_constant(input.name.text + ".shape", Value::List(shape.begin(), shape.end()));
        }
    }
}

Shape shape_from_file(const spec::Argument& input, const Argument& element, const Named<Array>& given,
                      Context& context)
{
    const std::optional<NpyOutline> outline = outline_of_input(input, given, context);
    const Location& where = input.fill->location;
    // What one element takes: bytes of a raw file or of a struct, or else numbers.
    std::uint64_t width = !outline || !element.fields.empty() ? element.element_bytes() : element.type.lanes;
    Shape shape = outline ? outline->shape
                          : Shape{std::filesystem::file_size(data_path(input.fill->operands, context))};
    if (outline && outline->has_records)
        width = 1;
    else if (outline && outline->lanes > 1)
        shape.push_back(outline->lanes);
    if (element_count(shape) == 0)
        fail_at(where, fmt::format("the data of '{}' are empty, and a buffer cannot be", input.name.text));
    if (width > 1 && shape.size() > 1 && shape.back() == width) {
        shape.pop_back();
    } else if (width > 1 && element_count(shape) % width == 0 && shape.size() == 1) {
        shape[0] /= width;
    } else if (width > 1) {
        fail_at(
            where,
            fmt::format("an element of '{}' has {} {}, and the data, of shape {}, hold no whole rows of that",
                        input.name.text, width, outline && element.fields.empty() ? "numbers" : "bytes",
                        Value(Value::List(shape.begin(), shape.end())).to_string()));
    }
    return shape.empty() ? Shape{1} : shape;
}

}  // namespace hone::detail
