// CampaignFile, as an application reads it.

#include "campaign/reading.hpp"
#include "campaign/variables.hpp"

namespace hone::detail {
namespace {

void drop_fills(spec::Argument& argument)
{
    argument.fill.reset();
    std::ranges::for_each(argument.fields, drop_fills);
}

}  // namespace

CampaignSpec without_data(CampaignSpec campaign)
{
    campaign.verify.reset();
    campaign.metrics.clear();
    campaign.objectives.clear();
    for (spec::Argument& argument : campaign.arguments)
        if (argument.role.value != Role::scratch && argument.shape)
            drop_fills(argument);
    return campaign;
}

CampaignFile CampaignFile::for_launch(std::shared_ptr<const SourceFiles> files) const
{
    require_kernels();
    if (backend_ != "opencl")
        fail_at({.file = spec_->file},
                "an application can launch only OpenCL kernels through Hone; 'hone best --format "
                "defines' gives the winner for a build of your own");
    CampaignSpec lean = without_data(*spec_);
    if (files)
        lean.files = std::move(files);
    Overrides overrides{.variables = overrides_->variables, .is_launch_only = true};
    for (const auto& [name, array] : overrides_->inputs)
        overrides.inputs.set(name, {array.type, array.shape});

    CampaignFile file = *this;
    file.spec_ = std::make_shared<const CampaignSpec>(std::move(lean));
    file.overrides_ = std::make_shared<const Overrides>(std::move(overrides));
    return file;
}

Reading CampaignFile::read_for_launch(const Variables& changes, const Device& device,
                                      OpenVariables open) const
{
    variables_->check_settable(changes);
    const bool has_values = open.values.empty();
    Reading reading =
        variables_->naming_size(changes, [&] { return read(changes, &device, std::move(open)); });
    if (has_values)
        variables_->check_taken(changes, reading.variables);
    return reading;
}

Named<std::string> CampaignFile::launch_identity(const Reading& reading) const
{
    return identity(launch_texts(reading.setup), reading.variables);
}

Configuration CampaignFile::default_values(const Variables& variables, const Device& device) const
{
    return variables_->naming_size(variables, [&] {
        const Reading reading = read_up_to_space(variables, &device);
        const Space space = reading.space.build();
        return space.values(default_config_of(reading, space, *variables_));
    });
}

}  // namespace hone::detail
