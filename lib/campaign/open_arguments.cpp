#include "campaign/open_arguments.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace hone::detail {
namespace {

void add_size_fields(const Reading& reading, std::vector<OpenArgument>& open)
{
    const std::vector<ArgumentDefinition>& arguments = reading.setup.arguments.all;
    const auto is_open = [&](const std::string& name) {
        return std::ranges::count(open, name, &OpenArgument::name) > 0;
    };
    std::set<std::string> built_in = reading.setup.kernel_variables;
    for (const ArgumentDefinition& argument : arguments)
        if (!is_open(argument.name()))
            built_in.insert(argument.variables.begin(), argument.variables.end());

    Configuration values = reading.context.open.values;
    for (const Parameter& parameter : reading.space.parameters)
        values.set(parameter.name, parameter.values.at(0));
    for (OpenArgument& passed : open) {
        const ArgumentDefinition& argument = arguments[passed.index];
        if (argument.base.kind != ArgumentKind::value)
            continue;
        // Beside an argument with the variable's own name, others that follow it are strides and offsets.
        const auto is_size = [&](const std::string& variable) {
            return is_identifier(variable) && built_in.contains(variable) &&
                   (variable == argument.name() || !is_open(variable));
        };
        for (const auto& [field, offset, scalar] : argument.value.encode(values).places)
            if (const auto variable = std::ranges::find_if(field->variables, is_size);
                variable != field->variables.end() && !is_float(scalar))
                passed.sizes.push_back({offset, scalar, *variable});
    }
}

}  // namespace

std::vector<OpenArgument> open_arguments(const Reading& reading)
{
    std::vector<OpenArgument> open;
    for (std::size_t index = 0; const ArgumentDefinition& argument : reading.setup.arguments.all) {
        const bool is_fixed_value = argument.base.kind == ArgumentKind::value && !argument.is_in_place &&
                                    reading.context.follows_size_alone(argument.value.expressions());
        if ((argument.is_input() || argument.is_output() || is_fixed_value) &&
            reading.setup.kernels.names(index))
            open.push_back({argument.name(), index});
        ++index;
    }
    add_size_fields(reading, open);
    return open;
}

}  // namespace hone::detail
