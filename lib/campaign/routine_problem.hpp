#pragma once

#include <memory>

#include "campaign/campaign.hpp"
#include "campaign/metrics.hpp"
#include "campaign/parameters.hpp"
#include "plan/routine.hpp"

namespace hone::detail {

/// A campaign's `routine`, for one set of variables and one device.
struct RoutineUse {
    std::shared_ptr<const Routine> routine;
    const RoutineKind* kind = nullptr;
    std::string name;
    Location location;

    /// The routine's space, narrowed by the campaign's own parameters and constraints.
    [[nodiscard]] Space space(const SpaceDefinition& narrowing) const;

    /// Fails on a variable that neither the routine nor an expression reads, which can only be a slip.
    void check_variables(const Yaml& root, const Context& context) const;
};

/// Nothing if the campaign names no routine. Adds the routine's defaults to `variables` and to the scope.
[[nodiscard]] std::optional<RoutineUse> read_routine(const Yaml& root, Variables& variables, Context& context,
                                                     const Device& device);

/// Completes `info.identity`, which needs only its "measurement".
[[nodiscard]] std::shared_ptr<const Problem> bind_routine(const RoutineUse& use,
                                                          const SpaceDefinition& narrowing, Scoring scoring,
                                                          ProblemInfo info, const Overrides& overrides,
                                                          std::uint64_t seed);

}  // namespace hone::detail
