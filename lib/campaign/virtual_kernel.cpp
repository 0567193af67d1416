#include "campaign/virtual_kernel.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/init/outline.hpp"
#include "campaign/kernels.hpp"

namespace hone::detail {
namespace {

constexpr std::array<std::string_view, 11> virtual_names{
    "virtual_global_id",        "virtual_local_id",     "virtual_group_id",       "virtual_global_size",
    "virtual_local_size",       "virtual_num_groups",   "virtual_skip",           "virtual_global_flat_id",
    "virtual_global_flat_size", "VIRTUAL_SKIP_THREADS", "VIRTUAL_LOCAL_FLAT_SIZE"};

/// Unlike the sides of a size, limits may have any product.
Shape limit_values(const ExpressionList& list, const Configuration& values, std::string_view name,
                   std::size_t most)
{
    Shape numbers;
    for (const auto& [value, origin] : list.evaluate(values))
        numbers.push_back(ExpressionList{{Expression(value, origin->location())}}.sizes({}, name).front());
    if (numbers.empty() || numbers.size() > most)
        fail_at(
            list.location,
            fmt::format("{} takes {}, not {}", name,
                        most == 1 ? "one number" : "1, 2 or 3 numbers, one for each dimension of a launch",
                        numbers.size()));
    return numbers;
}

LaunchLimits evaluate_limits(const Named<ExpressionList>& lists, const Configuration& values)
{
    LaunchLimits limits;
    for (const auto& [name, list] : lists) {
        if (name == "max_work_group_size")
            limits.max_work_group_size = limit_values(list, values, name, 1).front();
        else
            (name == "max_groups" ? limits.max_groups : limits.max_work_item_sizes) =
                limit_values(list, values, name, 3);
    }
    return limits;
}

/// The sides in reqd_work_group_size, as expressions over the kernel's macros. Empty if it has none.
ExpressionList required_local_of(const KernelDefinition& kernel, const Location& flag)
{
    const Outline outline = outline_of(*kernel.source->text);
    const auto signature = std::ranges::find(outline.kernels, kernel.name, &KernelSignature::name);
    ExpressionList sides{.location = flag};
    if (signature == outline.kernels.end())
        return sides;

    Scope macros;
    for (const auto& [name, tokens] : outline.aliases)
        if (tokens.size() == 1 && tokens[0].find_first_not_of("0123456789") == std::string::npos)
            macros.set_constant(name, parse_value(tokens[0]));
    for (const OpenMacro& macro : outline.open_macros)
        if (!macro.fallback.empty())
            macros.set_constant(macro.name, parse_value(macro.fallback));
    for (const auto& [name, value] : kernel.defines)
        macros.set_expression(name, value);
    for (const std::string& side : signature->required_local_size) {
        try {
            sides.items.push_back(Formula::parse(join(split(side, '/'), "//"), sides.location).bind(macros));
        } catch (const InputError&) {
            fail_at(flag,
                    fmt::format("'{}' requires a work-group with a side of '{}'; give that size as 'local'",
                                kernel.name, side));
        }
    }
    return sides;
}

bool is_conditional(const CLine& line)
{
    return line.directive.starts_with("if") || line.directive == "elif";
}

}  // namespace

Folding VirtualKernel::folding(const KernelDefinition& kernel, const Configuration& values) const
{
    const FoldLimits bounds = fold_limits(device, evaluate_limits(limits, values));
    auto [global, local] = kernel.logical_sizes(values);
    if (!required_local.items.empty()) {
        local = required_local.sizes(values, "reqd_work_group_size");
        local.resize(global.size(), 1);
    }
    try {
        return fold(global, local.empty() ? choose_local(global, bounds) : local, bounds);
    } catch (const CannotFold& error) {
        const auto varies = [](const ExpressionList& list) {
            return !std::ranges::all_of(list.items, &Expression::is_constant);
        };
        if (varies(kernel.size) || varies(kernel.local) || varies(required_local) ||
            std::ranges::any_of(limits, [&](const auto& entry) { return varies(entry.second); }))
            throw CannotFold(describe(kernel.size.location, error.what()));
        fail_at(kernel.size.location, error.what());
    }
}

std::string VirtualKernel::canonical() const
{
    std::vector<std::string> parts;
    for (const auto& [name, list] : limits)
        parts.push_back(name + list.canonical());
    std::ranges::sort(parts);
    return "virtual {" + join(parts, " ") + "}";
}

std::optional<VirtualKernel> read_virtual(const spec::Kernel& given, const KernelDefinition& kernel,
                                          Context& context)
{
    if (!given.is_virtual.value) {
        if (given.limits)
            fail_at(given.limits->location,
                    "'limits' bound the folding of a virtual size, so they need 'virtual: true'");
        return std::nullopt;
    }
    VirtualKernel result{.device = context.device};
    if (given.limits)
        for (const auto& [key, value] : given.limits->value)
            result.limits.set(key.text, context.expressions(value, key.text));
    if (kernel.local.items.empty() && kernel.source->mentions.has("reqd_work_group_size"))
        result.required_local = required_local_of(kernel, given.is_virtual.location);
    return result;
}

std::shared_ptr<const std::string> ordinary_source(const KernelDefinition& kernel, const Location& where)
{
    const std::shared_ptr<const std::string>& text = kernel.source->text;
    const auto defines_one = [](const auto& define) { return is_virtual_name(define.first); };
    if (!needs_virtual_functions(*kernel.source) || std::ranges::any_of(kernel.defines, defines_one) ||
        contains(to_lower(kernel.options.canonical()), "virtual_"))
        return text;

    for (const KernelSignature& signature : find_kernels(*text)) {
        const auto used = signature.name == kernel.name ? virtual_name_in(signature, *text) : std::nullopt;
        if (!used)
            continue;
        // Only the compiler knows whether that branch is taken.
        if (std::ranges::any_of(split_c_lines(*text), is_conditional))
            return text;
        fail_at(where, fmt::format("'{}' uses {}, so it needs 'virtual: true'", kernel.name, *used));
    }
    return with_virtual_stand_ins(*kernel.source);
}

std::shared_ptr<const std::string> with_virtual_stand_ins(const Source& source)
{
    if (!needs_virtual_functions(source))
        return source.text;
    // Any size will do for kernels that are not launched from this build.
    return std::make_shared<const std::string>(virtual_functions(fold({1}, {1}, fold_limits({}))) +
                                               *source.text);
}

bool is_virtual_name(std::string_view name)
{
    return std::ranges::count(virtual_names, name) > 0;
}

std::optional<std::string> virtual_name_in(const KernelSignature& kernel, std::string_view source)
{
    const std::vector<std::string> tokens = reached_tokens(kernel, source);
    const auto found = std::ranges::find_if(tokens, is_virtual_name);
    return found != tokens.end() ? std::optional(*found) : std::nullopt;
}

bool needs_virtual_functions(const Source& source)
{
    if (std::ranges::none_of(virtual_names, [&](std::string_view name) { return source.mentions.has(name); }))
        return false;
    bool is_used = false;
    int depth = 0;
    for (const CLine& line : split_c_lines(*source.text)) {
        const std::vector<std::string> tokens = tokens_outside_quotes(line.code);
        for (std::size_t at = 0; at < tokens.size(); ++at) {
            if (line.directive.empty())
                depth += tokens[at] == "{" ? 1 : tokens[at] == "}" ? -1 : 0;
            if (!is_virtual_name(tokens[at]))
                continue;
            const bool is_macro = tokens[at].starts_with("VIRTUAL");
            const bool is_call = at + 1 < tokens.size() && tokens[at + 1] == "(";
            const bool is_declared = line.directive.empty() && depth == 0 && !is_macro;
            const bool is_defined_or_tested =
                (at == 2 && contains(line.directive, "def")) || contains(line.operand, "defined");
            if (is_declared || is_defined_or_tested)
                return false;
            is_used = is_used || is_macro || is_call;
        }
    }
    return is_used;
}

}  // namespace hone::detail
