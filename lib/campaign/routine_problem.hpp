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
    [[nodiscard]] Space space(SpaceDefinition narrowing) const;

    /// Fails on a variable that neither the routine nor an expression reads, which can only be a slip.
    void check_variables(const CampaignSpec& campaign, const Context& context) const;
};

/// Adds the routine's defaults to `variables` and to the scope.
[[nodiscard]] RoutineUse read_routine(const Text& routine, const Named<RoutineKind>& kinds,
                                      Variables& variables, Context& context);

/// Completes `info.identity`, which needs only its "measurement".
[[nodiscard]] std::shared_ptr<const Problem> bind_routine(const RoutineUse& use,
                                                          const SpaceDefinition& narrowing, Scoring scoring,
                                                          ProblemInfo info, const Overrides& overrides,
                                                          std::uint64_t seed);

}  // namespace hone::detail
