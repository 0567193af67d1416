#include "runtime/prepare.hpp"

#include <tuple>

#include <fmt/format.h>

#include "backend/opencl/signature.hpp"
#include "runtime/known_answer.hpp"

namespace hone::detail {
namespace {

/// It is no Error, so that it ends a dispatch and does not just move it on to the next choice.
struct NeedsSmallerGroups : std::exception {
    explicit NeedsSmallerGroups(GroupTooLarge error) : cause(std::move(error)) {}

    GroupTooLarge cause;
};

Prepared prepare_checked(const Dispatcher& dispatcher, const DispatchRequest& request, ProgramCache& programs)
{
    std::shared_ptr<Launcher> launcher;
    const auto take = [&](const Configuration& values, Plan plan) {
        try {
            launcher = make_checked_launcher(*request.kernel, values, std::move(plan), programs);
        } catch (const GroupTooLarge& error) {
            if (error.max_items() >= request.device.max_work_group_size)
                throw;
            throw NeedsSmallerGroups(
                {error.max_items(), fmt::format("{}: {}", to_string(values), error.what())});
        }
    };
    try {
        Choice choice = dispatcher.dispatch(request, take);
        return {std::move(choice), std::move(launcher), request.device};
    } catch (const NeedsSmallerGroups& need) {
        throw need.cause;
    }
}

}  // namespace

std::shared_ptr<Launcher> make_launcher(Plan plan, ProgramCache& programs)
{
    std::vector<cl::Program> built;
    for (const Program& program : plan.programs) {
        const Build build = programs.get(program);
        if (!build.is_ok())
            throw InputError(fmt::format("the kernel does not build on {}:\n{}", programs.device().info.name,
                                         build.explanation()));
        // A Launcher asks the driver, which may know no parameters of a program from the cache.
        for (const Launch& launch : plan.launches)
            if (launch.program == built.size() && build.signatures.contains(launch.kernel))
                std::ignore = find_kernel(programs.device(), build.program, build.signatures, plan, launch);
        built.push_back(build.program);
    }
    return std::make_shared<Launcher>(programs.device(), std::move(plan), built);
}

std::shared_ptr<Launcher> make_checked_launcher(const Dispatchable& kernel, const Configuration& values,
                                                Plan plan, ProgramCache& programs)
{
    auto launcher = make_launcher(std::move(plan), programs);
    for (const KnownAnswer& known : kernel.known_answers(values)) {
        const std::string wrong = programs.verdict_on(known.plan, [&] {
            return find_wrong_answer(known, *make_launcher(known.plan, programs), programs.device());
        });
        if (const Device& device = programs.device().info; !wrong.empty())
            throw WrongAnswer(
                fmt::format("the kernel fails a check against a known answer on {} with {} {}: {}",
                            device.name, device.platform, device.driver, wrong));
    }
    return launcher;
}

Prepared prepare(const Dispatcher& dispatcher, const DispatchRequest& request, ProgramCache& programs)
{
    std::shared_ptr<Launcher> launcher;
    Choice choice = dispatcher.dispatch(request, [&](const Configuration& /*values*/, Plan plan) {
        launcher = make_launcher(std::move(plan), programs);
    });
    return {std::move(choice), std::move(launcher), request.device};
}

Prepared prepare_within_group_limits(Device device, const std::function<Prepared(const Device&)>& prepare_on)
{
    for (std::vector<std::string> skipped;;) {
        try {
            Prepared prepared = prepare_on(device);
            prepared.choice.skipped.insert(prepared.choice.skipped.begin(), skipped.begin(), skipped.end());
            return prepared;
        } catch (const GroupTooLarge& error) {
            if (error.max_items() >= device.max_work_group_size)
                throw;
            skipped.emplace_back(error.what());
            device = with_smaller_groups(device, error.max_items());
        } catch (const InputError& error) {
            if (skipped.empty())
                throw;
            throw InputError(fmt::format("{}\nbefore that, {}", error.what(), skipped.back()));
        }
    }
}

Prepared prepare_routine(const Dispatcher& dispatcher,
                         const std::function<DispatchRequest(const Device&)>& request_on,
                         ProgramCache& programs)
{
    return prepare_within_group_limits(programs.device().info, [&](const Device& device) {
        return prepare_checked(dispatcher, request_on(device), programs);
    });
}

Prepared prepare_routine(cl_command_queue queue, const RoutineKind& routine, const Variables& variables,
                         const std::filesystem::path& database, const Configuration& forced)
{
    const auto programs = programs_for(queue);
    return prepare_routine(
        Dispatcher::open(database, &routine),
        [&](const Device& device) { return request_for(routine, variables, device, forced); }, *programs);
}

}  // namespace hone::detail
