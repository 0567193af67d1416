#pragma once

#include "campaign/spec.hpp"

namespace hone::detail {

/// `path` names the text in messages, and files are found beside it.
[[nodiscard]] CampaignSpec read_yaml(std::string_view bytes, const std::filesystem::path& path);

/// A file for `campaign.folder`. Throws InputError if a constraint or a metric is a function.
[[nodiscard]] std::string write_yaml(const CampaignSpec& campaign);

}  // namespace hone::detail
