#pragma once

#include <functional>
#include <memory>

#include "runtime/dispatcher.hpp"
#include "runtime/launcher_cache.hpp"
#include "runtime/size_tally.hpp"

namespace hone::detail {

/// A problem, ready to run.
struct Prepared {
    Choice choice;
    std::shared_ptr<Launcher> launcher;
    std::uint64_t max_group_items = 0;   ///< that the plan was made for, which may be less than the device's
    std::shared_ptr<SizeTally> tally{};  ///< if this size's calls are recorded

    /// As Launcher::launch.
    void launch(cl_command_queue queue, std::span<const Binding> bindings, std::span<const cl_event> after,
                cl_event* done) const
    {
        launcher->launch(queue, bindings, after, done);
        if (tally)
            tally->count_call();
    }
};

/// Dispatches to the first choice that builds and fits the device. Throws as LauncherCache::make does if
/// none does.
[[nodiscard]] Prepared prepare(const Dispatcher& dispatcher, const DispatchRequest& request,
                               LauncherCache& launchers);

/// Calls `prepare_on` with the device. If a built kernel allows smaller groups than that does, it calls it
/// again with a device that allows no more.
[[nodiscard]] Prepared prepare_within_group_limits(const Device& device,
                                                   const std::function<Prepared(const Device&)>& prepare_on);

/// As `prepare`, for a routine: within the kernels' limits on a group, and with a choice that gives its known
/// answers.
[[nodiscard]] Prepared prepare_routine(const Dispatcher& dispatcher,
                                       const std::function<DispatchRequest(const Device&)>& request_on,
                                       LauncherCache& launchers);

/// The same, for an object to own. Throws InputError on a bad call too.
[[nodiscard]] Prepared prepare_routine(cl_command_queue queue, const RoutineKind& routine,
                                       const Variables& variables, const std::filesystem::path& database,
                                       const Configuration& forced);

/// The state of a routine's object. Throws InputError if the object has been moved from.
template <class Pointer>
[[nodiscard]] auto& live(const Pointer& state, const char* class_name)
{
    if (!state)
        throw InputError(std::string("this ") + class_name + " has been moved from");
    return *state;
}

}  // namespace hone::detail
