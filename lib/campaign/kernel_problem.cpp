#include "campaign/kernel_problem.hpp"

#include "campaign/planner.hpp"

namespace hone::detail {

KernelProblem::KernelProblem(SetupDefinition definition, Setting setting, ProblemData::Setting data)
    : definition_(std::move(definition)), setting_(std::move(setting)), data_(definition_, std::move(data))
{
}

Plan KernelProblem::plan(const ValueIndices& config) const
{
    const Configuration values = space().values(config);
    Plan plan = make_plan(definition_.kernels, definition_.arguments, values);
    data_.complete(plan, values);
    return plan;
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

}  // namespace hone::detail
