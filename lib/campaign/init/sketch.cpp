#include "campaign/init/sketch.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace hone::detail {

bool has_any_part(const std::string& name, std::initializer_list<std::string_view> parts)
{
    return std::ranges::any_of(parts, [&](std::string_view part) { return contains(to_lower(name), part); });
}

bool names_a_size(const std::string& name)
{
    return contains(" n m k w h nx ny nz lda ldb ldc ", " " + to_lower(name) + " ") ||
           (has_any_part(name, {"size", "count", "len", "num", "width", "height", "depth", "rows", "col",
                                "dim", "pitch", "elements"}) &&
            !has_any_part(name, {"filter", "mask", "kernel", "vec", "window", "unroll"}));
}

std::string yaml_text(const std::string& text)
{
    const bool is_plain = text.find_first_of(":#,[]{}'\"") == std::string::npos &&
                          is_identifier("_" + text.substr(0, 1)) && !text.ends_with(' ');
    if (is_plain && to_lower(text) != "null")
        return text;
    std::string quoted = "'";
    for (const char letter : text)
        quoted.append(letter == '\'' ? 2 : 1, letter);
    return quoted + "'";
}

std::string Sketch::resolved(std::string type) const
{
    for (int depth = 0; depth < max_alias_depth && outline.aliases.contains(type); ++depth)
        type = join(outline.aliases.at(type), " ");
    return type;
}

bool Sketch::is_integer(const DeclaredArgument& argument) const
{
    const std::optional<DataType> type = parse_opencl_type(resolved(argument.type));
    return !argument.is_pointer && type && type->scalar >= Scalar::i32 && !is_float(type->scalar);
}

bool Sketch::is_size(const DeclaredArgument& argument) const
{
    const auto integers =
        std::ranges::count_if(kernel.arguments, [&](auto& each) { return is_integer(each); });
    return is_integer(argument) && (names_a_size(argument.name) || integers == 1);
}

std::size_t Sketch::dimensions() const
{
    std::size_t count = 1;
    for (std::size_t i = 0; i + 2 < reached.size(); ++i)
        if (reached[i].starts_with(is_virtual ? "virtual_" : "get_") && reached[i].ends_with("_id") &&
            reached[i + 2].size() == 1 && contains(is_virtual ? "1234567" : "12", reached[i + 2]))
            count = std::max<std::size_t>(count, reached[i + 2][0] - '0' + 1);
    for (std::size_t axis = count; axis < required_local.size(); ++axis)
        if (required_local[axis] != "1")
            count = axis + 1;
    return count;
}

std::size_t Sketch::sides() const
{
    const auto sizes = std::ranges::count_if(kernel.arguments, [&](auto& each) { return is_size(each); });
    return std::max<std::size_t>(dimensions(), sizes > 1 ? 2 : 1);
}

std::string Sketch::size_name() const
{
    return std::ranges::count(outline.open_macros, "n", &OpenMacro::name) > 0 ? "problem_size" : "n";
}

int Sketch::size() const
{
    const bool has_constant =
        may_take_constant || std::ranges::count(kernel.arguments, "constant", &DeclaredArgument::space) > 0;
    const std::size_t count = sides();
    return count > 3 ? 8 : count == 3 ? 64 : count == 2 ? 512 : has_constant ? 4096 : 1048576;
}

}  // namespace hone::detail
