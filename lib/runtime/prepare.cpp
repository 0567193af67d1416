#include "runtime/prepare.hpp"

#include <fmt/format.h>

namespace hone::detail {

std::shared_ptr<Launcher> make_launcher(Plan plan, ProgramCache& programs)
{
    std::vector<cl::Program> built;
    for (const Program& program : plan.programs) {
        const Build build = programs.get(program);
        if (!build.is_ok())
            throw InputError(fmt::format("the kernel does not build on {}:\n{}", programs.device().info.name,
                                         build.explanation()));
        built.push_back(build.program);
    }
    return std::make_shared<Launcher>(programs.device(), std::move(plan), built);
}

Prepared prepare(const Dispatcher& dispatcher, const DispatchRequest& request, ProgramCache& programs)
{
    std::shared_ptr<Launcher> launcher;
    Choice choice =
        dispatcher.dispatch(request, [&](Plan plan) { launcher = make_launcher(std::move(plan), programs); });
    return {std::move(choice), std::move(launcher)};
}

Prepared prepare_routine(cl_command_queue queue, const RoutineKind& routine, const Variables& variables,
                         const std::filesystem::path& database, const Configuration& forced)
{
    const auto programs = programs_for(queue);
    return prepare(Dispatcher::open(database, &routine),
                   request_for(routine, variables, programs->device().info, forced), *programs);
}

}  // namespace hone::detail
