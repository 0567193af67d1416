#include "hone/campaign.hpp"

#include <utility>

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "campaign/t1/t1.hpp"

namespace hone {
namespace {

/// Moves the arrays out of `options`, so that they are not held twice.
detail::Overrides take_overrides(CampaignOptions& options)
{
    using namespace detail;
    Overrides overrides{.variables = options.variables,
                        .inputs = arrays_of(std::exchange(options.inputs, {})),
                        .expected = arrays_of(std::exchange(options.expected, {})),
                        .is_launch_only = options.launch_only};
    if (options.reference) {
        overrides.reference = [reference = options.reference](const Named<Array>& inputs,
                                                              Named<Array> blanks) {
            Arrays outputs = host_arrays_of(std::move(blanks));
            reference(host_arrays_of(inputs), outputs);
            return arrays_of(outputs);
        };
    }
    for (const auto& observer : options.observers) {
        if (!observer)
            throw InputError("one of the observers is null");
        for (const std::string& name : observer->names())
            overrides.observed_names.push_back(name);
    }
    return overrides;
}

}  // namespace

Campaign detail::CampaignState::make(CampaignText source, std::filesystem::path path, CampaignOptions options)
{
    CampaignFile file = CampaignFile::parse(source.text, path, take_overrides(options));
    return Campaign(std::make_shared<CampaignState>(
        CampaignState{std::move(source), std::move(path), std::move(options), std::move(file)}));
}

Campaign detail::CampaignState::make(const Yaml& root, CampaignOptions options)
{
    CampaignFile file = CampaignFile::from_nodes(root, "campaign", take_overrides(options));
    return Campaign(std::make_shared<CampaignState>(
        CampaignState{.options = std::move(options), .file = std::move(file)}));
}

Campaign Campaign::load(const std::filesystem::path& path, CampaignOptions options)
{
    return detail::CampaignState::make(detail::read_campaign(path), path, std::move(options));
}

Campaign Campaign::from_yaml(const std::string& yaml, CampaignOptions options)
{
    return detail::CampaignState::make({.text = yaml}, "campaign", std::move(options));
}

const std::string& Campaign::name() const
{
    return state_->file.name();
}

std::vector<Variables> Campaign::problems() const
{
    return state_->file.combinations();
}

bool Campaign::is_sweep() const
{
    return state_->file.is_sweep();
}

Value parse_value(const std::string& text)
{
    return detail::parse_value(text);
}

}  // namespace hone
