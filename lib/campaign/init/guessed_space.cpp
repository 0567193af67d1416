#include "campaign/init/guessed_space.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/virtual_kernel.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

bool names_a_share(const std::string& name)
{
    return has_any_part(name, {"tile", "per_", "wpt"});
}

bool names_a_group_size(const std::string& name)
{
    return has_any_part(name, {"block", "local", "group", "wg", "threads"}) && !names_a_share(name);
}

}  // namespace

GuessedSpace::GuessedSpace(const Sketch& sketch)
    : sketch_(sketch), dimensions_(sketch.dimensions()), defines_(sketch.qualifiers)
{
    for (const OpenMacro& macro : sketch.outline.open_macros)
        if (!is_virtual_name(macro.name) && !sketch.qualifiers.contains(macro.name))
            add_macro(macro);
    choose_local_size();
}

bool GuessedSpace::has_parameter(const std::string& name) const
{
    return std::ranges::count(parameters_, name, &GuessedParameter::name) > 0;
}

Value::List GuessedSpace::group_sizes() const
{
    return dimensions_ == 1   ? Value::List{32, 64, 128, 256}
           : dimensions_ == 2 ? Value::List{4, 8, 16}
           : dimensions_ == 3 ? Value::List{2, 4}
                              : Value::List{1, 2};
}

void GuessedSpace::add_parameter(const std::string& name, Value::List values, const Value& fallback)
{
    GuessedParameter parameter{.name = name};
    if (const Value* chosen = sketch_.defaults.find(name); chosen != nullptr || fallback.is_int()) {
        parameter.default_value = chosen != nullptr ? *chosen : fallback;
        if (std::ranges::count(values, *parameter.default_value) == 0)
            values.push_back(*parameter.default_value);
        std::ranges::sort(values, {}, &Value::as_int);
    }
    parameter.values = std::move(values);
    if (const auto unfit = sketch_.unfit_values.find(name); unfit != sketch_.unfit_values.end())
        std::erase_if(parameter.values, [&, usual = parameter.usual()](const Value& value) {
            return value != usual && std::ranges::count(unfit->second, value) > 0;
        });
    parameters_.push_back(std::move(parameter));
}

void GuessedSpace::add_macro(const OpenMacro& macro)
{
    const std::string& name = macro.name;
    const Value fallback = parse_value(macro.fallback);
    const bool is_tunable = names_a_group_size(name) || names_a_share(name) || !names_a_size(name) ||
                            has_any_part(name, {"rows", "col"});
    if (is_reserved_word(name) || name == "time" || name == "device" ||
        sketch_.others_macros.contains(name) ||
        (macro.is_in_code && !is_tunable && macro.compared_with.empty())) {
        if (macro.fallback.empty())
            defines_.set(name, macro.is_type ? "float" : is_tunable ? "1" : sketch_.size_name());
        return;
    }
    if (macro.is_type) {
        add_parameter(name, {macro.fallback.empty() ? "float" : macro.fallback});
    } else if (!macro.compared_with.empty() || (!macro.is_in_code && (macro.fallback.size() < 2))) {
        std::set<std::int64_t> cases = macro.compared_with;
        if (fallback.is_int())
            cases.insert(fallback.as_int());
        if (!macro.is_in_code && cases.size() < 2)
            cases.insert({0, 1});
        add_parameter(name, {cases.begin(), cases.end()}, fallback);
    } else if (fallback.is_int() && fallback.as_int() > 0 && fallback.as_int() < (1 << 30)) {
        add_parameter(name, {std::max<std::int64_t>(fallback.as_int() / 2, 1), 2 * fallback.as_int()},
                      fallback);
    } else if (macro.fallback.empty()) {
        add_parameter(name, names_a_group_size(name) ? group_sizes() : Value::List{1, 2, 4});
    }
    if (!macro.is_in_code || macro.is_type || !has_parameter(name))
        return;
    if (names_a_group_size(name) && dimensions_ > 1 && fallback.is_int() && fallback.as_int() > 32)
        local_ = {name, "1", "1"};
    else if (names_a_group_size(name))
        local_.push_back(name);
    else if (names_a_share(name) && share_.empty())
        share_ = name;
}

std::string GuessedSpace::as_expression(const std::vector<std::string>& tokens, int depth) const
{
    std::vector<std::string> parts;
    for (const std::string& token : tokens) {
        const auto alias = sketch_.outline.aliases.find(token);
        if (alias != sketch_.outline.aliases.end() && depth < max_alias_depth)
            parts.push_back(as_expression(alias->second, depth + 1));
        else if (has_parameter(token) || token.find_first_not_of("0123456789+-*/()") == token.npos)
            parts.push_back(token == "/" ? "//" : token);
        else
            return "";
    }
    return std::ranges::count(parts, "") > 0 ? "" : join(parts, " ");
}

void GuessedSpace::choose_local_size()
{
    std::vector<std::string> required = sketch_.required_local;
    if (required.empty())
        for (const std::string& side : sketch_.kernel.required_local_size)
            required.push_back(as_expression(split(side, ' ')));
    std::ranges::stable_sort(local_, {}, [](const std::string& name) {
        return to_lower(name).ends_with('y') ? 1 : to_lower(name).ends_with('z') ? 2 : 0;
    });
    if (required.size() == 3 && std::ranges::count(required, "") == 0)
        local_ = required;
    // One size in the source of a kernel with more dimensions is the side of a square.
    if (local_.size() == 1 && !to_lower(local_[0]).ends_with('x'))
        local_.resize(dimensions_, std::string(local_[0]));
    while (local_.size() < dimensions_) {
        local_.push_back(dimensions_ == 1 ? "local_size"
                                          : fmt::format("local_size_{}", "xyzwvuts"[local_.size()]));
        // It must not become a macro that replaces one of the kernel's own names.
        if (sketch_.outline.mentions.has(local_.back()))
            local_.back() = "tuned_" + local_.back();
        add_parameter(local_.back(), group_sizes());
    }
    local_.resize(dimensions_);
}

}  // namespace hone::detail
