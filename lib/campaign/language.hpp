#pragma once

#include "campaign/arguments.hpp"

namespace hone::detail {

enum class Language : std::uint8_t { opencl, cuda, c };

/// The kernel's `language`, else what the name of its last file implies. A bundle's files imply none.
[[nodiscard]] Language language_of(const spec::Kernel& kernel, const std::filesystem::path& folder,
                                   bool is_bundled);

/// The back end that runs a campaign, as in Device::backend. Fails if its kernels differ in language.
[[nodiscard]] std::string backend_of(const CampaignSpec& campaign);

/// Fails on a key or an argument that the language has no meaning for.
void check_language_fits(Language language, const spec::Kernel& kernel, const ArgumentTable& arguments,
                         const std::vector<std::size_t>& passed);

}  // namespace hone::detail
