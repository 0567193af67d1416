#pragma once

#include <filesystem>
#include <string>

namespace hone::detail {

/// Text for `CampaignFile::parse`: a YAML campaign as it is, or the translation of a T1 file, which may be
/// gzipped. Throws InputError, naming the field, on a T1 file whose space is wrong.
[[nodiscard]] std::string read_campaign_text(const std::filesystem::path& path);

}  // namespace hone::detail
