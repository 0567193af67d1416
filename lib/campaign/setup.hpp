#pragma once

#include "campaign/campaign.hpp"
#include "campaign/reference.hpp"

namespace hone::detail {

/// A campaign's `arguments`, `kernels` and `verify`: what runs, as opposed to how it is tuned.
struct SetupDefinition {
    ArgumentTable arguments;
    StepList kernels;
    Verification verification;
    std::set<std::string> kernel_variables;  ///< those that `kernels` reads, for geometry and builds
};

[[nodiscard]] SetupDefinition read_setup(const CampaignSpec& campaign, Context& context,
                                         const Overrides& overrides);

}  // namespace hone::detail
