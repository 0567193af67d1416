#pragma once

#include "campaign/campaign.hpp"
#include "hone/campaign.hpp"

namespace hone::detail {

/// What a hone::Campaign holds.
struct CampaignState {
    std::string text;
    std::filesystem::path path;
    CampaignOptions options;
    CampaignFile file;

    /// `path` names the text in messages, and files are found beside it.
    [[nodiscard]] static Campaign make(std::string text, std::filesystem::path path, CampaignOptions options);
    [[nodiscard]] static const CampaignState& of(const Campaign& campaign) { return *campaign.state_; }
};

}  // namespace hone::detail
