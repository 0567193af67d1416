#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "campaign/spec.hpp"
#include "capture/profile.hpp"
#include "plan/description.hpp"

namespace hone::detail {

/// The campaign of a recorded launch, while it is put together. Its files go to `campaign.folder`.
/// Each step needs the ones above it, and throws InputError if a campaign cannot hold what was recorded.
class CampaignDraft {
public:
    CampaignDraft(const KernelProfile& profile, Device device, const std::filesystem::path& folder);

    /// The source with its includes, the build options, and a parameter for each macro that is a number.
    void add_sources();
    /// What Hone builds from those.
    [[nodiscard]] Program program() const;
    void add_geometry(const ProgramDescription& description);
    /// With their data, and what the launch left as the reference.
    void add_arguments(const ProgramDescription& description);

    /// The file's text, with comments on how to go on.
    [[nodiscard]] std::string text(const std::string& name, const std::string& command) const;
    /// What the user should know of this launch.
    [[nodiscard]] const std::vector<std::string>& remarks() const { return remarks_; }

    [[nodiscard]] static Term word(std::string text) { return Text{.text = std::move(text)}; }
    [[nodiscard]] static Term words(const std::vector<std::string>& items);
    [[nodiscard]] static Term numbers(const Shape& items);

private:
    [[nodiscard]] spec::Kernel& kernel() { return std::get<spec::Kernel>(campaign_.kernels[0].action); }
    void add_parameter(const std::string& name, const std::vector<std::string>& values, std::string hint);
    [[nodiscard]] std::string name_for_side(std::size_t axis) const;
    void add_choice_of_group();
    void add_own_group(const ProgramDescription& description);

    const KernelProfile& profile_;
    const LaunchRecord& launch_;
    Device device_;
    CampaignSpec campaign_;
    std::string code_;                ///< the sources, headers and options
    std::vector<std::string> group_;  ///< the parameters that hold the program's own work-group size
    Named<std::string> hints_;        ///< a comment for each parameter
    std::vector<std::string> remarks_;
};

}  // namespace hone::detail
