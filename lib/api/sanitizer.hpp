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
class Sanitizer {
public:
    Sanitizer(CampaignFile campaign, const TuneOptions& options, std::uint64_t seed)
        : campaign_(std::move(campaign)), options_(options), seed_(seed)
    {
    }

    [[nodiscard]] Sanitized examine(const std::shared_ptr<const Problem>& problem,
                                    const Configuration& winner, Evaluator& device);

private:
    /// The problem with other variables, if the winner can be planned in it.
    [[nodiscard]] std::shared_ptr<const Problem> resized(const Problem& problem, const Variables& variables,
                                                         const Configuration& winner) const;
    [[nodiscard]] std::vector<std::shared_ptr<const Problem>> shrink(std::shared_ptr<const Problem> problem,
                                                                     const Configuration& winner) const;
    [[nodiscard]] Outcome check_on(Evaluator& evaluator, const std::shared_ptr<const Problem>& problem,
                                   const Configuration& winner, bool is_simulated) const;

    CampaignFile campaign_;
    const TuneOptions& options_;
    std::uint64_t seed_;
};

}  // namespace hone::detail
