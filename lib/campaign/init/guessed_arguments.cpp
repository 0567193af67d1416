#include "campaign/init/guessed_arguments.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/by_value.hpp"

namespace hone::detail {
namespace {

class ArgumentGuesser {
public:
    ArgumentGuesser(const Sketch& sketch, const GuessedSpace& space)
        : sketch_(sketch), space_(space), size_(sketch.size_name())
    {
    }

    [[nodiscard]] std::string describe_argument(const DeclaredArgument& argument) const
    {
        const std::string declared = sketch_.resolved(argument.type);
        if (declared == "sampler_t")
            return "{type: sampler, filter: nearest, addressing: clamp_to_edge}";
        if (declared.starts_with("image") && declared.ends_with("d_t")) {
            const std::string body = join(sketch_.reached, " ");
            return fmt::format("{{type: {}4, shape: [{}], space: image{}}}",
                               contains(body, "_imageui ")  ? "uint"
                               : contains(body, "_imagei ") ? "int"
                                                            : "float",
                               declared == "image1d_t" ? "4096"
                                                       : join(Lines(declared[5] == '3' ? 3 : 2, size_), ", "),
                               argument.is_write_only ? ", role: output" : "");
        }
        if (!argument.is_pointer)
            return describe_value(argument, 0);

        const bool is_local = argument.space == "local";
        const bool is_constant = argument.space == "constant";
        const std::string shape = is_local      ? join(space_.local(), " * ")
                                  : is_constant ? "4096"
                                                : join(Lines(sketch_.sides(), size_), ", ");
        const std::string rest =
            is_local || is_constant ? ", space: " + argument.space : guess_role(argument);
        if (const std::string type = number_type(argument); !type.empty())
            return fmt::format("{{type: {}, shape: [{}]{}}}", type, shape, rest);
        const std::uint64_t bytes = type_bytes_of(argument);
        return fmt::format("{{type: uchar, shape: [{0}, {1}]{2}}}  # {1} {3} sizeof({4})",
                           is_constant ? "256" : shape, bytes > 0 ? bytes : 64,
                           is_local ? rest
                                    : (rest == ", role: output" ? ", role: inout" : rest) + ", fill: 0",
                           bytes > 0 ? "is" : "stands for", declared);
    }

private:
    using Lines = std::vector<std::string>;

    /// The campaign's name for it. Empty if it is no number or vector.
    [[nodiscard]] std::string number_type(const DeclaredArgument& argument) const
    {
        const std::string name = sketch_.resolved(argument.type);
        const std::optional<DataType> type = parse_opencl_type(name);
        if (!type)
            return space_.has_parameter(name) ? name : "";
        return campaign_type_name(*type);
    }

    /// Zero unless the compiler has told.
    [[nodiscard]] std::uint64_t type_bytes_of(const DeclaredArgument& argument) const
    {
        const auto found = sketch_.type_bytes.find(argument.type);
        return found != sketch_.type_bytes.end() ? found->second : 0;
    }

    [[nodiscard]] std::string describe_value(const DeclaredArgument& value, int depth) const
    {
        const auto found = sketch_.outline.structs.find(sketch_.resolved(value.type));
        if (found != sketch_.outline.structs.end() && depth < max_alias_depth) {
            Lines fields;
            for (const DeclaredArgument& field : found->second)
                fields.push_back(
                    fmt::format("{}: {}", yaml_text(field.name), describe_value(field, depth + 1)));
            return fmt::format("{{type: struct, fields: {{{}}}}}", join(fields, ", "));
        }
        const std::string type = number_type(value);
        if (type.empty() && type_bytes_of(value) > 0)
            return fmt::format("{{type: struct, fields: {{bytes: {{type: uchar, shape: [{}], value: 0}}}}}}",
                               type_bytes_of(value));
        const std::string count = value.count.empty() ? "" : space_.as_expression(split(value.count, ' '));
        const bool is_length =
            depth == 0 ? sketch_.is_size(value) : sketch_.is_integer(value) && names_a_size(value.name);
        return fmt::format("{{type: {}, {}value: {}}}", type.empty() ? "int" : type,
                           count.empty() ? "" : "shape: [" + count + "], ", is_length ? size_ : "1");
    }

    /// An output must be written in full, so that is the guess only where each work-item plainly stores to
    /// it.
    [[nodiscard]] std::string guess_role(const DeclaredArgument& argument) const
    {
        if (argument.is_const || argument.space == "constant")
            return "";
        const Lines& body = sketch_.kernel.body;
        bool is_stored = false, is_read = false;
        for (std::size_t at = 0; at + 1 < body.size();) {
            if (body[at++] != argument.name)
                continue;
            if (body[at] != "[")
                return ", role: inout";
            const Lines index = take_bracketed(body, at, "")[0];
            const auto next = [&](std::size_t ahead) {
                return at + ahead < body.size() ? body[at + ahead] : ";";
            };
            const bool is_store = next(0) == "=" && next(1) != "=";
            const bool is_shared =
                std::ranges::none_of(index, is_identifier) || has_any_part(join(index, ""), {"group"});
            if (is_store && is_shared)
                return ", role: inout";
            (is_store ? is_stored : is_read) = true;
        }
        return is_stored && !is_read && sketch_.sides() == sketch_.dimensions() ? ", role: output"
                                                                                : ", role: inout";
    }

    const Sketch& sketch_;
    const GuessedSpace& space_;
    std::string size_;
};

}  // namespace

std::string guess_argument(const Sketch& sketch, const GuessedSpace& space, const DeclaredArgument& argument)
{
    return ArgumentGuesser(sketch, space).describe_argument(argument);
}

}  // namespace hone::detail
