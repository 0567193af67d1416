#include "campaign/init/starter.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/by_value.hpp"
#include "campaign/campaign.hpp"
#include "campaign/init/outline.hpp"
#include "campaign/source/source.hpp"
#include "campaign/virtual_kernel.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

using Lines = std::vector<std::string>;

/// Typedefs and structs can refer to themselves in a source that does not compile.
constexpr int max_alias_depth = 8;

bool has_any_part(const std::string& name, std::initializer_list<std::string_view> parts)
{
    return std::ranges::any_of(parts, [&](std::string_view part) { return contains(to_lower(name), part); });
}

bool names_a_share(const std::string& name)
{
    return has_any_part(name, {"tile", "per_", "wpt"});
}

bool names_a_group_size(const std::string& name)
{
    return has_any_part(name, {"block", "local", "group", "wg", "threads"}) && !names_a_share(name);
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

class StarterWriter {
public:
    StarterWriter(Outline outline, KernelSignature kernel, bool is_virtual)
        : outline_(std::move(outline)), kernel_(std::move(kernel)), is_virtual_(is_virtual)
    {
        if (std::ranges::count(outline_.open_macros, size_, &OpenMacro::name) > 0)
            size_ = "problem_size";
        const Lines& body = kernel_.body;
        for (std::size_t i = 0; i + 2 < body.size(); ++i)
            if (body[i].starts_with(is_virtual_ ? "virtual_" : "get_") && body[i].ends_with("_id") &&
                body[i + 2].size() == 1 && contains(is_virtual_ ? "1234567" : "12", body[i + 2]))
                dimensions_ = std::max<std::size_t>(dimensions_, body[i + 2][0] - '0' + 1);
        const auto sizes =
            std::ranges::count_if(kernel_.arguments, [&](auto& each) { return is_size(each); });
        sides_ = std::max<std::size_t>(dimensions_, sizes > 1 ? 2 : 1);
        for (const OpenMacro& macro : outline_.open_macros)
            if (!is_virtual_name(macro.name))
                add_macro(macro);
        choose_local_size();
    }

    [[nodiscard]] std::string write(const std::string& source) const
    {
        Lines arguments, names;
        std::string output = "y";
        for (const DeclaredArgument& argument : kernel_.arguments) {
            arguments.push_back(
                fmt::format("  {}: {}\n", yaml_text(argument.name), describe_argument(argument)));
            names.push_back(yaml_text(argument.name));
            if (contains(arguments.back(), "role: "))
                output = argument.name;
        }
        Lines global(dimensions_, size_);
        if (!share_.empty() && dimensions_ == 1)
            global[0] += " / " + share_;
        const bool has_constant =
            std::ranges::count(kernel_.arguments, "constant", &DeclaredArgument::space) > 0;
        const int size = sides_ > 3     ? 8
                         : sides_ == 3  ? 64
                         : sides_ == 2  ? 512
                         : has_constant ? 4096
                                        : 1048576;

        return fmt::format(
            R"(# A first guess from the signature of {kernel}. Check the sizes, roles and values below.
version: 1

variables:                  # fixed for a run; --set {size_name}=... overrides
  {size_name}: {size}

parameters:                 # each reaches the compiler as a macro
{parameters}
constraints:                # expressions that must be true
  - {local_product} >= 1

arguments:                  # an input is random unless it has a fill, such as {{constant: 0}}
{arguments}
kernels:
  - source: {source}
    name: {kernel}
    args: [{names}]
    global: [{global}]  # work-items{rounding}
    local: [{local}]
{virtual}{defines}
# Without a reference, a wrong configuration can win. The simplest is a configuration that you trust:
# verify:
#   configuration: default  # or  expected: {{{output}: "an expression in i and the inputs"}}
)",
            fmt::arg("kernel", yaml_text(kernel_.name)), fmt::arg("size_name", size_), fmt::arg("size", size),
            fmt::arg("parameters", join(parameters_, "")), fmt::arg("local_product", join(local_, " * ")),
            fmt::arg("arguments", join(arguments, "")), fmt::arg("source", yaml_text(source)),
            fmt::arg("names", join(names, ", ")), fmt::arg("global", join(global, ", ")),
            fmt::arg("local", join(local_, ", ")), fmt::arg("output", output),
            fmt::arg("rounding", is_virtual_ ? "" : ", rounded up to a multiple of local"),
            fmt::arg("virtual", is_virtual_ ? "    virtual: true\n" : ""),
            fmt::arg("defines", defines_.empty() ? "" : "    defines: {" + join(defines_, ", ") + "}\n"));
    }

private:
    void add_parameter(const std::string& name, const std::string& values)
    {
        parameters_.push_back(fmt::format("  {}: {}\n", name, values));
        parameter_names_.insert(name);
    }

    [[nodiscard]] std::string group_sizes() const
    {
        return dimensions_ == 1   ? "[32, 64, 128, 256]"
               : dimensions_ == 2 ? "[4, 8, 16]"
               : dimensions_ == 3 ? "[2, 4]"
                                  : "[1, 2]";
    }

    void add_macro(const OpenMacro& macro)
    {
        const std::string& name = macro.name;
        const Value fallback = parse_value(macro.fallback);
        const bool is_tunable = names_a_group_size(name) || names_a_share(name) || !names_a_size(name) ||
                                has_any_part(name, {"rows", "col"});
        if (is_reserved_word(name) || name == "time" || name == "device" ||
            (macro.is_in_code && !is_tunable)) {
            if (macro.fallback.empty())
                defines_.push_back(fmt::format("{}: {}", name,
                                               macro.is_type ? "float"
                                               : is_tunable  ? "1"
                                                             : size_));
            return;
        }
        if (macro.is_type) {
            add_parameter(name, fmt::format("[{}]", macro.fallback.empty() ? "float" : macro.fallback));
        } else if (!macro.compared_with.empty() || (!macro.is_in_code && (macro.fallback.size() < 2))) {
            std::set<std::int64_t> cases = macro.compared_with;
            if (!macro.is_in_code && cases.size() < 2)
                cases.insert({0, 1});
            add_numbers(name, std::move(cases), fallback);
        } else if (fallback.is_int() && fallback.as_int() > 0 && fallback.as_int() < (1 << 30)) {
            const std::int64_t half = std::max<std::int64_t>(fallback.as_int() / 2, 1);
            add_numbers(name, {half, 2 * fallback.as_int()}, fallback);
        } else if (macro.fallback.empty()) {
            add_parameter(name, names_a_group_size(name) ? group_sizes() : "[1, 2, 4]");
        }
        if (!macro.is_in_code || macro.is_type || !parameter_names_.contains(name))
            return;
        if (names_a_group_size(name) && dimensions_ > 1 && fallback.is_int() && fallback.as_int() > 32)
            local_ = {name, "1", "1"};
        else if (names_a_group_size(name))
            local_.push_back(name);
        else if (names_a_share(name) && share_.empty())
            share_ = name;
    }

    void add_numbers(const std::string& name, std::set<std::int64_t> numbers, const Value& fallback)
    {
        if (fallback.is_int())
            numbers.insert(fallback.as_int());
        const std::string list = Value(Value::List(numbers.begin(), numbers.end())).to_string();
        add_parameter(name, fallback.is_int()
                                ? fmt::format("{{values: {}, default: {}}}", list, fallback.as_int())
                                : list);
    }

    /// C's integer arithmetic in the campaign's language. Empty if it needs more than the parameters.
    [[nodiscard]] std::string as_expression(const Lines& tokens, int depth = 0) const
    {
        Lines parts;
        for (const std::string& token : tokens) {
            const auto alias = outline_.aliases.find(token);
            if (alias != outline_.aliases.end() && depth < max_alias_depth)
                parts.push_back(as_expression(alias->second, depth + 1));
            else if (parameter_names_.contains(token) ||
                     token.find_first_not_of("0123456789+-*/()") == token.npos)
                parts.push_back(token == "/" ? "//" : token);
            else
                return "";
        }
        return std::ranges::count(parts, "") > 0 ? "" : join(parts, " ");
    }

    void choose_local_size()
    {
        Lines required;
        for (const std::string& side : kernel_.required_local_size)
            required.push_back(as_expression(split(side, ' ')));
        std::ranges::stable_sort(local_, {}, [](const std::string& name) {
            return to_lower(name).ends_with('y') ? 1 : to_lower(name).ends_with('z') ? 2 : 0;
        });
        if (required.size() == 3 && std::ranges::count(required, "") == 0)
            local_ = required;
        // One size in the source of a kernel with more dimensions is the side of a square.
        if (local_.size() == 1 && !to_lower(local_[0]).ends_with('x'))
            local_ = Lines(dimensions_, local_[0]);
        while (local_.size() < dimensions_) {
            local_.push_back(dimensions_ == 1 ? "local_size"
                                              : fmt::format("local_size_{}", "xyzwvuts"[local_.size()]));
            // It must not become a macro that replaces one of the kernel's own names.
            if (outline_.mentions.has(local_.back()))
                local_.back() = "tuned_" + local_.back();
            add_parameter(local_.back(), group_sizes());
        }
        local_.resize(dimensions_);
    }

    /// Through typedefs and macros.
    [[nodiscard]] std::string resolved(std::string type) const
    {
        for (int depth = 0; depth < max_alias_depth && outline_.aliases.contains(type); ++depth)
            type = join(outline_.aliases.at(type), " ");
        return type;
    }

    /// The campaign's name for it. Empty if it is no number or vector.
    [[nodiscard]] std::string number_type(const DeclaredArgument& argument) const
    {
        const std::string name = resolved(argument.type);
        const std::optional<DataType> type = parse_opencl_type(name);
        if (!type)
            return parameter_names_.contains(name) ? name : "";
        return campaign_type_name(*type);
    }

    [[nodiscard]] bool is_integer(const DeclaredArgument& argument) const
    {
        const std::optional<DataType> type = parse_opencl_type(resolved(argument.type));
        return !argument.is_pointer && type && type->scalar >= Scalar::i32 && !is_float(type->scalar);
    }

    [[nodiscard]] bool is_size(const DeclaredArgument& argument) const
    {
        const auto integers =
            std::ranges::count_if(kernel_.arguments, [&](auto& each) { return is_integer(each); });
        return is_integer(argument) && (names_a_size(argument.name) || integers == 1);
    }

    [[nodiscard]] std::string describe_value(const DeclaredArgument& value, int depth) const
    {
        const auto found = outline_.structs.find(resolved(value.type));
        if (found != outline_.structs.end() && depth < max_alias_depth) {
            Lines fields;
            for (const DeclaredArgument& field : found->second)
                fields.push_back(
                    fmt::format("{}: {}", yaml_text(field.name), describe_value(field, depth + 1)));
            return fmt::format("{{type: struct, fields: {{{}}}}}", join(fields, ", "));
        }
        const std::string type = number_type(value);
        const std::string count = value.count.empty() ? "" : as_expression(split(value.count, ' '));
        const bool is_length = depth == 0 ? is_size(value) : is_integer(value) && names_a_size(value.name);
        return fmt::format("{{type: {}, {}value: {}}}", type.empty() ? "int" : type,
                           count.empty() ? "" : "shape: [" + count + "], ", is_length ? size_ : "1");
    }

    /// An output must be written in full, so that is the guess only where each work-item plainly stores to
    /// it.
    [[nodiscard]] std::string guess_role(const DeclaredArgument& argument) const
    {
        if (argument.is_const || argument.space == "constant")
            return "";
        const Lines& body = kernel_.body;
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
        return is_stored && !is_read && sides_ == dimensions_ ? ", role: output" : ", role: inout";
    }

    [[nodiscard]] std::string describe_argument(const DeclaredArgument& argument) const
    {
        const std::string declared = resolved(argument.type);
        if (declared == "sampler_t")
            return "{type: sampler, filter: nearest, addressing: clamp_to_edge}";
        if (declared.starts_with("image") && declared.ends_with("d_t")) {
            const std::string body = join(kernel_.body, " ");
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
        const std::string shape = is_local      ? join(local_, " * ")
                                  : is_constant ? "4096"
                                                : join(Lines(sides_, size_), ", ");
        const std::string rest =
            is_local || is_constant ? ", space: " + argument.space : guess_role(argument);
        if (const std::string type = number_type(argument); !type.empty())
            return fmt::format("{{type: {}, shape: [{}]{}}}", type, shape, rest);
        return fmt::format(
            "{{type: uchar, shape: [{}, 64]{}}}  # 64 stands for sizeof({})", is_constant ? "256" : shape,
            is_local ? rest : (rest == ", role: output" ? ", role: inout" : rest) + ", fill: 0", declared);
    }

    Outline outline_;
    KernelSignature kernel_;
    bool is_virtual_;
    std::string size_ = "n";
    std::size_t dimensions_ = 1;  ///< of the launch
    std::size_t sides_ = 1;       ///< of the buffers
    Lines parameters_;
    std::set<std::string> parameter_names_;
    Lines defines_;
    Lines local_;
    std::string share_;  ///< the parameter that seems to count each work-item's elements
};

}  // namespace

std::string starter_campaign(const StarterRequest& request)
{
    const Term file = Text{.text = request.source.string()};
    const Source source = expand_source({.parts = {file}, .has_system_headers = true}, {});
    Outline outline = outline_of(*source.text);

    Lines names = vector_of(outline.kernels, &KernelSignature::name);
    const auto chosen = request.kernel.empty() ? names.begin() : std::ranges::find(names, request.kernel);
    if (chosen == names.end())
        fail_at({.file = request.source.string()},
                names.empty()
                    ? "there is no OpenCL kernel in this file"
                    : fmt::format("there is no kernel '{}'; it has {}", request.kernel, join(names, ", ")));

    KernelSignature kernel = outline.kernels[chosen - names.begin()];
    names.erase(chosen);
    const bool is_virtual =
        needs_virtual_functions(source) && virtual_name_in(kernel, *source.text).has_value();
    const auto real = [](const std::filesystem::path& folder) {
        std::error_code ignored;
        return std::filesystem::weakly_canonical(folder.empty() ? "." : folder, ignored);
    };
    const auto path = real(request.source.parent_path()).lexically_proximate(real(request.folder)) /
                      request.source.filename();
    return (names.empty()
                ? ""
                : fmt::format("# The source's other kernels (--kernel): {}.\n", join(names, ", "))) +
           StarterWriter(std::move(outline), std::move(kernel), is_virtual)
               .write(path.lexically_normal().generic_string());
}

}  // namespace hone::detail
