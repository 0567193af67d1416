#pragma once

#include <functional>
#include <memory>
#include <span>

#include "hone/choice.hpp"
#include "results/store/record.hpp"
#include "runtime/launcher.hpp"
#include "runtime/program_cache.hpp"

namespace hone::detail {

/// Builds a plan's programs. Throws InputError with the compiler's log, BadSignature, OverLimits or ClError.
[[nodiscard]] std::shared_ptr<Launcher> make_launcher(Plan plan, ProgramCache& programs);

/// A problem, ready to run.
struct Prepared {
    Choice choice;
    std::shared_ptr<Launcher> launcher;
};

/// Takes the first choice that is not known to be wrong `here`, and whose plan builds and fits the device.
/// Throws as `make_launcher` does if the last one fails too.
[[nodiscard]] Prepared prepare_first(std::vector<Choice> choices,
                                     const std::function<Plan(const Configuration&)>& plan_of,
                                     ProgramCache& programs, const WinnerEntry* here);

/// Takes the first of `rank_winners` that is valid, is not known to be wrong here, builds and fits the
/// device, or else the default configuration. Throws as `make_launcher` does if that fails too.
[[nodiscard]] Prepared prepare(const Problem& problem, std::span<const WinnerEntry> entries,
                               ProgramCache& programs);

}  // namespace hone::detail
