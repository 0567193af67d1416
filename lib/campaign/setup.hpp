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

    /// Those that the kernels' sources were read from.
    [[nodiscard]] SourceFiles files() const;
};

/// The texts behind the parts of ProblemInfo::identity that no data and no reference change.
[[nodiscard]] Named<std::string> launch_texts(const SetupDefinition& setup);

[[nodiscard]] SetupDefinition read_setup(const CampaignSpec& campaign, Context& context,
                                         const Overrides& overrides);

}  // namespace hone::detail
