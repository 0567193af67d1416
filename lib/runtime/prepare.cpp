#include "runtime/prepare.hpp"

#include <fmt/format.h>

namespace hone::detail {
namespace {

/// It is no Error, so that it ends a dispatch and does not just move it on to the next choice.
struct NeedsSmallerGroups : std::exception {
    explicit NeedsSmallerGroups(GroupTooLarge error) : cause(std::move(error)) {}

    GroupTooLarge cause;
};

Prepared prepared_of(const DispatchRequest& request, Choice choice, std::shared_ptr<Launcher> launcher)
{
    auto tally = choice.match > Match::exact
                     ? SizeTally::start(request.name, request.variables, request.device)
                     : nullptr;
    return {std::move(choice), std::move(launcher), request.device.max_work_group_size, std::move(tally)};
}

Prepared prepare_checked(const Dispatcher& dispatcher, const DispatchRequest& request,
                         LauncherCache& launchers)
{
    std::shared_ptr<Launcher> launcher;
    const auto take = [&](const Configuration& values, Plan plan) {
        try {
            launcher = launchers.make_checked(*request.kernel, values, std::move(plan));
        } catch (const GroupTooLarge& error) {
            if (error.max_items() >= request.device.max_work_group_size)
                throw;
            throw NeedsSmallerGroups(
                {error.max_items(), fmt::format("{}: {}", to_string(values), error.what())});
        }
    };
    try {
        Choice choice = dispatcher.dispatch(request, take);
        return prepared_of(request, std::move(choice), std::move(launcher));
    } catch (const NeedsSmallerGroups& need) {
        throw need.cause;
    }
}

}  // namespace

Prepared prepare(const Dispatcher& dispatcher, const DispatchRequest& request, LauncherCache& launchers)
{
    std::shared_ptr<Launcher> launcher;
    Choice choice = dispatcher.dispatch(request, [&](const Configuration& /*values*/, Plan plan) {
        launcher = launchers.make(std::move(plan));
    });
    return prepared_of(request, std::move(choice), std::move(launcher));
}

Prepared prepare_within_group_limits(const Device& device,
                                     const std::function<Prepared(const Device&)>& prepare_on)
{
    std::optional<Device> smaller;
    for (std::vector<std::string> skipped;;) {
        const Device& limited = smaller ? *smaller : device;
        try {
            Prepared prepared = prepare_on(limited);
            prepared.choice.skipped.insert(prepared.choice.skipped.begin(), skipped.begin(), skipped.end());
            return prepared;
        } catch (const GroupTooLarge& error) {
            if (error.max_items() >= limited.max_work_group_size)
                throw;
            skipped.emplace_back(error.what());
            smaller = with_smaller_groups(limited, error.max_items());
        } catch (const InputError& error) {
            if (skipped.empty())
                throw;
            throw InputError(fmt::format("{}\nbefore that, {}", error.what(), skipped.back()));
        }
    }
}

Prepared prepare_routine(const Dispatcher& dispatcher,
                         const std::function<DispatchRequest(const Device&)>& request_on,
                         LauncherCache& launchers)
{
    return prepare_within_group_limits(launchers.device().info, [&](const Device& device) {
        return prepare_checked(dispatcher, request_on(device), launchers);
    });
}

Prepared prepare_routine(cl_command_queue queue, const RoutineKind& routine, const Variables& variables,
                         const std::filesystem::path& database, const Configuration& forced)
{
    const auto launchers = launchers_for(queue);
    return prepare_routine(
        Dispatcher::open(database, &routine),
        [&](const Device& device) { return request_for(routine, variables, device, forced); }, *launchers);
}

}  // namespace hone::detail
