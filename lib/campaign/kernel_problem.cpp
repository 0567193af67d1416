#include "campaign/kernel_problem.hpp"

#include <algorithm>

#include "campaign/planner.hpp"

namespace hone::detail {

KernelProblem::KernelProblem(SetupDefinition definition, Setting setting,
                             std::optional<ProblemData::Setting> data)
    : definition_(std::move(definition)), setting_(std::move(setting))
{
    if (data)
        data_.emplace(definition_, std::move(*data));
}

Plan KernelProblem::plan(const ValueIndices& config) const
{
    const Configuration values = space().values(config);
    Plan plan = make_plan(definition_.kernels, definition_.arguments, values);
    if (data_)
        data_->complete(plan, values);
    return plan;
}

Workload KernelProblem::workload(std::uint64_t seed) const
{
    if (!data_)
        throw Error("a problem that was bound for launching has no workload");
    return data_->workload(seed);
}

std::vector<const Problem*> KernelProblem::other_sizes() const
{
    return vector_of(other_sizes_, [](const auto& other) { return other.get(); });
}

std::vector<std::string> KernelProblem::unchecked_outputs() const
{
    std::vector<std::string> names;
    for (const ArgumentDefinition& argument : definition_.arguments.all)
        if (argument.is_ignored)
            names.push_back(argument.name());
    return names;
}

std::vector<Argument> KernelProblem::open_arguments(const ValueIndices& config) const
{
    const Configuration values = space().values(config);
    std::vector<Argument> open;
    for (std::size_t i = 0; i < definition_.arguments.all.size(); ++i) {
        const ArgumentDefinition& argument = definition_.arguments.all[i];
        const bool is_fixed_value =
            argument.base.kind == ArgumentKind::value && !argument.is_in_place &&
            std::ranges::all_of(argument.value.expressions().items, &Expression::is_constant);
        if ((argument.is_input() || argument.is_output() || is_fixed_value) && definition_.kernels.names(i))
            open.push_back(argument.resolve(values));
    }
    return open;
}

}  // namespace hone::detail
