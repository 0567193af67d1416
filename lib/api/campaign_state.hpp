#pragma once

#include "campaign/campaign.hpp"
#include "campaign/t1/t1.hpp"
#include "hone/campaign.hpp"

namespace hone::detail {

/// What a hone::Campaign holds.
struct CampaignState {
    CampaignText source;
    std::filesystem::path path;
    CampaignOptions options;
    CampaignFile file;

    /// `path` names the text in messages, and files are found beside it.
    [[nodiscard]] static Campaign make(CampaignText source, std::filesystem::path path,
                                       CampaignOptions options);
    /// For a campaign that was built in code, and so has no `source`.
    [[nodiscard]] static Campaign make(const Yaml& root, CampaignOptions options);
    [[nodiscard]] static const CampaignState& of(const Campaign& campaign) { return *campaign.state_; }

    /// Calls `action`, and puts any error about a T1 file in terms of that file's fields.
    template <class Action>
    auto explaining(const Action& action) const
    {
        try {
            return action();
        } catch (const InputError& error) {
            if (source.fields.empty())
                throw;
            throw InputError(source.explain(error.what()));
        }
    }
};

}  // namespace hone::detail
