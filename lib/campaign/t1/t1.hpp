#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hone::detail {

/// What to give `CampaignFile::parse`: a YAML campaign as it is, or the translation of a T1 file.
struct CampaignText {
    std::string text;
    /// Set for a T1 file that can be counted but not run, such as one in CUDA; `text` then has no kernels.
    /// It is the whole message for an InputError.
    std::optional<std::string> cannot_run;
    std::vector<std::string> notices;  ///< where the translation departs from the file

    std::string file;
    std::vector<std::string> fields;  ///< the T1 field behind each line of `text`; empty for YAML

    /// An error's message with any place in the translation replaced by its T1 field, as the user never saw
    /// those lines. Other messages are unchanged.
    [[nodiscard]] std::string explain(std::string message) const;
};

/// The file may be gzipped. Throws InputError, naming the field, on a T1 file whose space is wrong.
[[nodiscard]] CampaignText read_campaign(const std::filesystem::path& path);

[[nodiscard]] inline std::string read_campaign_text(const std::filesystem::path& path)
{
    return read_campaign(path).text;
}

}  // namespace hone::detail
