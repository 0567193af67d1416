#pragma once

#include "campaign/spec.hpp"

namespace hone::detail {

/// Reads a YAML campaign or a T1 file, which may be gzipped. Throws InputError, naming the field, on a T1
/// file whose space is wrong. One whose kernel cannot be used gives its space, and `cannot_run`.
[[nodiscard]] CampaignSpec read_campaign(const std::filesystem::path& path);

}  // namespace hone::detail
