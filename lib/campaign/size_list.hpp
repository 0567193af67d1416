#pragma once

#include "campaign/campaign.hpp"

// The sizes that a program meets: as $HONE_RECORD notes them, and as `--sizes` reads them.

namespace hone::detail {

/// One line of a record. A size may have many, whose calls add up.
[[nodiscard]] std::string record_line(const std::string& campaign, const Variables& variables,
                                      const std::string& device, std::uint64_t calls);

/// Whether a file that starts so may be added to.
[[nodiscard]] bool is_record_text(std::string_view start);

/// The campaign's sizes in a record or a CSV file, each once, the costliest first. Throws InputError, with
/// the line, on a mistake, and if there is none.
[[nodiscard]] std::vector<Variables> read_size_list(const std::filesystem::path& path,
                                                    const CampaignFile& campaign);

}  // namespace hone::detail
