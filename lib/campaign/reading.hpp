#pragma once

#include "campaign/metrics.hpp"
#include "campaign/routine_problem.hpp"
#include "campaign/setup.hpp"

namespace hone::detail {

/// A campaign as it reads for one set of variables and one device.
struct Reading {
    Context context;
    Variables variables;
    std::size_t first_use = 0;  ///< the context's mark once the variables were defined
    SpaceDefinition space;
    std::optional<RoutineUse> routine;  ///< in place of the kernel setup
    SetupDefinition setup;
    Scoring scoring;
};

/// The default configuration. At a size that is not one of the campaign's own, and that rules out the
/// defaults which it names, it is the nearest valid one.
[[nodiscard]] ValueIndices default_config_of(const Reading& reading, const Space& space,
                                             const VariableTable& table);

}  // namespace hone::detail
