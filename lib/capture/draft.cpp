#include "capture/draft.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/yaml/campaign_yaml.hpp"

namespace hone::detail {

CampaignDraft::CampaignDraft(const KernelProfile& profile, Device device, const std::filesystem::path& folder)
    : profile_(profile), launch_(profile.launch.value()), device_(std::move(device)),
      campaign_{.folder = folder, .kernels = {spec::Step{}}}
{
    kernel().name = word(profile.kernel.name);
    kernel().global = numbers(launch_.global);
    // The usual limit is meant for kernels that take a few seconds at most.
    if (const double seconds = profile.time_ms / static_cast<double>(profile.launches) / 1000; seconds > 3)
        campaign_.measure.run_seconds = word(fmt::format("{}", std::ceil(10 * seconds)));
}

Term CampaignDraft::words(const std::vector<std::string>& items)
{
    return {Text{}, vector_of(items, word)};
}

Term CampaignDraft::numbers(const Shape& items)
{
    return words(vector_of(items, [](std::uint64_t number) { return std::to_string(number); }));
}

void CampaignDraft::add_parameter(const std::string& name, const std::vector<std::string>& values,
                                  std::string hint)
{
    campaign_.parameters.push_back({word(name), words(values), word(values[0])});
    hints_.set(name, std::move(hint));
}

Program CampaignDraft::program() const
{
    const auto problem =
        CampaignFile::parse(write_yaml(campaign_), campaign_.folder / "campaign.yaml").bind({}, device_, 0);
    return problem->plan(problem->default_config()).programs.at(0);
}

std::string CampaignDraft::text(const std::string& name, const std::string& command) const
{
    CampaignSpec campaign = campaign_;
    campaign.name = word(name);
    campaign.captured_from = word(valid_utf8(command));
    std::string whole =
        "# One launch, as `hone capture` saw it. The default configuration is the program's own, and\n"
        "# what that launch left in memory is the reference.\n";
    for (const std::string& remark : remarks_)
        whole += "# Note: " + remark + ".\n";
    bool is_among_parameters = false;
    for (const std::string& line : split(trim(write_yaml(campaign)), '\n')) {
        if (!line.starts_with(' '))
            is_among_parameters = line == "parameters:";
        const std::string* hint =
            is_among_parameters ? hints_.find(trim(line.substr(0, line.find(':')))) : nullptr;
        whole += line + (hint != nullptr && line.starts_with(' ') ? "  # " + *hint : "") + "\n";
    }
    return whole;
}

}  // namespace hone::detail
