#pragma once

#include "campaign/campaign.hpp"
#include "hone/tune.hpp"
#include "plan/evaluator.hpp"

namespace hone::detail {

/// Throws InputError on a change to a variable that there is not.
[[nodiscard]] Variables with_variables(Variables variables, const Variables& changes);

/// Throws InputError, saying what to install, if Oclgrind is missing.
void require_oclgrind();

/// Runs a winner under Oclgrind, at the smallest size at which it is still right on the real device.
[[nodiscard]] Sanitized sanitize(const CampaignFile& campaign, const TuneOptions& options, std::uint64_t seed,
                                 const std::shared_ptr<const Problem>& problem, const Configuration& winner,
                                 Evaluator& device);

}  // namespace hone::detail
