#pragma once

#include <functional>
#include <memory>

#include "runtime/dispatcher.hpp"
#include "runtime/launcher.hpp"
#include "runtime/program_cache.hpp"

namespace hone::detail {

/// Builds a plan's programs. Throws InputError with the compiler's log, BadSignature, OverLimits or ClError.
[[nodiscard]] std::shared_ptr<Launcher> make_launcher(Plan plan, ProgramCache& programs);

/// The same for one configuration's plan. Throws WrongAnswer too if the configuration misses a known answer
/// here.
[[nodiscard]] std::shared_ptr<Launcher> make_checked_launcher(const Dispatchable& kernel,
                                                              const Configuration& values, Plan plan,
                                                              ProgramCache& programs);

/// A problem, ready to run.
struct Prepared {
    Choice choice;
    std::shared_ptr<Launcher> launcher;
    Device device;  ///< as the plan was made for it, which may be with smaller groups than it has
};

/// Dispatches to the first choice that builds and fits the device. Throws as `make_launcher` does if none
/// does.
[[nodiscard]] Prepared prepare(const Dispatcher& dispatcher, const DispatchRequest& request,
                               ProgramCache& programs);

/// Calls `prepare_on` with the device. If a built kernel allows smaller groups than that does, it calls it
/// again with a device that allows no more.
[[nodiscard]] Prepared prepare_within_group_limits(Device device,
                                                   const std::function<Prepared(const Device&)>& prepare_on);

/// As `prepare`, for a routine: within the kernels' limits on a group, and with a choice that gives its known
/// answers.
[[nodiscard]] Prepared prepare_routine(const Dispatcher& dispatcher,
                                       const std::function<DispatchRequest(const Device&)>& request_on,
                                       ProgramCache& programs);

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
