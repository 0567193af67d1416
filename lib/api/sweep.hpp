#pragma once

#include <memory>
#include <vector>

#include "campaign/campaign.hpp"
#include "hone/tune.hpp"

namespace hone::detail {

/// One size of a campaign on one model of device.
struct BoundSize {
    std::shared_ptr<const Problem> problem;  ///< null if no configuration fits
    Tuning unfit;                            ///< what to report then
    bool is_first = false;                   ///< of the model's sizes that have a problem
    bool is_last = false;
};

/// Each size of the campaign, for each model.
[[nodiscard]] std::vector<std::vector<BoundSize>>
bind_sizes(const CampaignFile& file, const std::vector<Device>& models, std::uint64_t seed);

/// The first problem among what `bind_sizes` gave. Throws InputError if no configuration fits any size.
[[nodiscard]] const Problem& first_problem(const std::vector<std::vector<BoundSize>>& sizes);

/// Passes the news of a size that nothing fits to the callbacks, and returns it.
const Tuning& report_unfit(const BoundSize& size, const TuneOptions& options);

}  // namespace hone::detail
