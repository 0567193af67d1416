#pragma once

#include "campaign/campaign.hpp"
#include "hone/campaign.hpp"

namespace hone::detail {

/// What a hone::Campaign holds.
struct CampaignState {
    CampaignOptions options;
    CampaignFile file;

    [[nodiscard]] static Campaign make(CampaignSpec campaign, CampaignOptions options);
    [[nodiscard]] static const CampaignState& of(const Campaign& campaign) { return *campaign.state_; }
};

}  // namespace hone::detail
