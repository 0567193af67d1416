#include "campaign/setup.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

void check_replaced(const Named<Array>& arrays, const ArgumentTable& arguments, bool are_inputs,
                    const std::string& file)
{
    std::vector<std::string> names;
    for (const ArgumentDefinition& argument : arguments.all)
        if (are_inputs ? argument.is_input() : argument.is_output())
            names.push_back(argument.name());
    const auto is_field = [&](const std::string& name) {
        return are_inputs && std::ranges::any_of(arguments.all, [&](const ArgumentDefinition& input) {
                   return input.is_input() && std::ranges::any_of(input.base.fields, [&](const Field& field) {
                              return name == input.name() + "." + field.name;
                          });
               });
    };
    for (const auto& [name, array] : arrays)
        if (std::ranges::count(names, name) == 0 && !is_field(name))
            fail_at({.file = file}, fmt::format("there is no {0} array '{1}'; the {0}s are {2}",
                                                are_inputs ? "input" : "output", name,
                                                names.empty() ? "none" : join(names, ", ")));
}

void check_outputs(const SetupDefinition& setup, const Overrides& overrides, const Context& context)
{
    for (std::size_t i = 0; i < setup.arguments.all.size(); ++i) {
        const ArgumentDefinition& argument = setup.arguments.all[i];
        if (!argument.is_output())
            continue;
        if (!setup.kernels.names(i))
            fail_at(argument.location,
                    fmt::format("the output '{}' is in no kernel's args", argument.name()));
        if (argument.is_ignored || setup.verification.has_check() || overrides.is_launch_only)
            continue;
        context.require_fixed(
            argument.shape,
            "without a 'check' under 'verify', the shape of an output, unlike that of scratch,");
        if (!argument.parameter.empty() && (overrides.reference || !overrides.expected.empty()))
            fail_at(argument.location,
                    fmt::format("'{}' depends on the parameter '{}', so only a 'check' can judge it",
                                argument.name(), argument.parameter));
        if (!overrides.expected.empty() && !overrides.reference &&
            !overrides.expected.contains(argument.name()))
            fail_at(argument.location, fmt::format("the output '{}' has no expected array", argument.name()));
    }
}

}  // namespace

SourceFiles SetupDefinition::files() const
{
    SourceFiles all;
    for (const KernelDefinition& kernel : kernels.kernels)
        add_files(all, kernel.source->files);
    return all;
}

SetupDefinition read_setup(const CampaignSpec& campaign, Context& context, const Overrides& overrides)
{
    SetupDefinition setup{.arguments =
                              read_arguments(campaign, context, overrides.inputs, !overrides.is_launch_only)};
    check_replaced(overrides.inputs, setup.arguments, true, campaign.file);
    check_replaced(overrides.expected, setup.arguments, false, campaign.file);
    if (campaign.kernels.empty()) {
        if (campaign.verify)
            fail_at(campaign.verify->location, "there is nothing to verify: the campaign has no 'kernels'");
        return setup;
    }
    SourceCache sources;
    const std::size_t first = context.mark();
    setup.kernels = read_steps(campaign.kernels, setup.arguments, context, sources, false);
    setup.kernel_variables = context.reads_since(first);
    if (campaign.verify)
        setup.verification =
            read_verification(*campaign.verify, setup.arguments, context, sources,
                              overrides.reference || !overrides.expected.empty() || overrides.is_launch_only);
    check_outputs(setup, overrides, context);
    if (context.has_device && !overrides.is_launch_only)
        std::ranges::move(describe_unused_parameters(setup.kernels, setup.arguments, context),
                          std::back_inserter(context.notices));
    return setup;
}

}  // namespace hone::detail
