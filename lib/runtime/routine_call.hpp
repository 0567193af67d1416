#pragma once

#include "plan/routine.hpp"
#include "runtime/caller_memory.hpp"
#include "runtime/prepare.hpp"

namespace hone::detail {

/// An application's use of a built-in routine.
struct RoutineCall {
    std::string routine;             ///< a name in `routine_kinds`
    Variables variables;             ///< those left out have their defaults
    std::filesystem::path database;  ///< empty: the default one
    Configuration config;            ///< values in place of those that would be chosen
    Configuration required{};        ///< likewise, but because the caller's memory allows no others

    bool operator==(const RoutineCall&) const = default;
};

/// What to try for a routine, the most fitting first: a few stored winners that are in its space, then its
/// defaults. Each has the `forced` values. Throws InputError if those leave nothing valid.
[[nodiscard]] std::vector<Choice> routine_choices(const Routine& routine, const ProblemInfo& info,
                                                  std::span<const Winner> winners,
                                                  const Configuration& forced);

/// Throws InputError if the call forces a parameter or a value that the routine does not have.
void check_forced_values(const RoutineCall& call, const Device& device);

/// Builds the first of `routine_choices` that the device takes, for an object to own. Throws InputError on a
/// bad call, and as `make_launcher` does if even the last choice fails.
[[nodiscard]] Prepared prepare_routine(cl_command_queue queue, const RoutineCall& call);

/// The same, kept in the CallCache.
[[nodiscard]] std::shared_ptr<const Prepared> cached_routine(cl_command_queue queue, const RoutineCall& call);

}  // namespace hone::detail
