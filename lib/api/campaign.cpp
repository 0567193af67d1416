#include "hone/campaign.hpp"

#include <utility>

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "campaign/t1/t1.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "routines/registry.hpp"

namespace hone {
namespace {

/// Moves the arrays out of `options`, so that they are not held twice.
detail::Overrides take_overrides(CampaignOptions& options)
{
    using namespace detail;
    Overrides overrides{.variables = options.variables,
                        .inputs = arrays_of(std::exchange(options.inputs, {})),
                        .expected = arrays_of(std::exchange(options.expected, {})),
                        .is_launch_only = options.launch_only,
                        .routines = routine_kinds()};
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

Campaign detail::CampaignState::make(CampaignSpec campaign, CampaignOptions options)
{
    CampaignFile file(std::move(campaign), take_overrides(options));
    return Campaign(std::make_shared<CampaignState>(
        CampaignState{.options = std::move(options), .file = std::move(file)}));
}

Campaign Campaign::load(const std::filesystem::path& path, CampaignOptions options)
{
    return detail::CampaignState::make(detail::read_campaign(path), std::move(options));
}

Campaign Campaign::from_yaml(const std::string& yaml, CampaignOptions options)
{
    return detail::CampaignState::make(detail::read_yaml(yaml, "campaign"), std::move(options));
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
