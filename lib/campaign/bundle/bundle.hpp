#pragma once

#include "campaign/open_campaign.hpp"
#include "results/store/winner.hpp"

namespace hone::detail {

/// All that an application needs to launch a campaign's kernels. docs/shipping.md describes the file.
struct BundleContent {
    std::string campaign;  ///< YAML, with no data, reference or sweep
    SourceFiles files;
    Named<std::string> input_sizes;     ///< as in CampaignSpec
    std::vector<std::string> required;  ///< these two are as in ShippedCampaign
    std::vector<std::string> hints;
    std::vector<WinnerEntry> winners;

    /// `name` stands for the bundle in messages. Throws InputError on a mistake in the campaign.
    [[nodiscard]] ShippedCampaign shipped(const std::string& name) const;
};

/// `winners` must be current for the campaign, and at least one. Throws InputError on a campaign that no
/// bundle can hold.
[[nodiscard]] BundleContent pack_bundle(const CampaignFile& campaign, std::vector<WinnerEntry> winners);

[[nodiscard]] std::string format_bundle(const BundleContent& bundle);

/// Whether it claims to be a bundle, sound or not.
[[nodiscard]] bool is_bundle_text(std::string_view bytes);

/// Throws InputError, which starts with `name`, on anything but a whole bundle that this version can read.
[[nodiscard]] BundleContent parse_bundle(std::string_view bytes, const std::string& name);

}  // namespace hone::detail
