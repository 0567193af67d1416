#include <algorithm>

#include "base/text.hpp"
#include "campaign/kernel_problem.hpp"

namespace hone::detail {

std::vector<SizeField> KernelProblem::size_fields(const ValueIndices& config) const
{
    const std::vector<Argument> open = open_arguments(config);
    const auto is_open = [&](const std::string& name) {
        return std::ranges::count(open, name, &Argument::name) > 0;
    };

    std::set<std::string> built_in = definition_.kernel_variables;
    for (const ArgumentDefinition& argument : definition_.arguments.all)
        if (!is_open(argument.name()))
            built_in.insert(argument.variables.begin(), argument.variables.end());

    std::vector<SizeField> fields;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        if (argument.base.kind != ArgumentKind::value || !is_open(argument.name()))
            continue;
        // Beside an argument with the variable's own name, others that follow it are strides and offsets.
        const auto is_size = [&](const std::string& variable) {
            return is_identifier(variable) && built_in.contains(variable) &&
                   (variable == argument.name() || !is_open(variable));
        };
        for (const auto& [field, offset, scalar] : argument.value.encode(space().values(config)).places)
            if (const auto variable = std::ranges::find_if(field->variables, is_size);
                variable != field->variables.end() && !is_float(scalar))
                fields.push_back({argument.name(), offset, scalar, *variable});
    }
    return fields;
}

}  // namespace hone::detail
