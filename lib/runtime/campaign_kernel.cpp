#include "runtime/campaign_kernel.hpp"

#include <algorithm>

#include "base/byte_key.hpp"
#include "campaign/variables.hpp"

namespace hone::detail {

CampaignKernel::CampaignKernel(ShippedCampaign campaign, Dispatcher dispatcher,
                               std::shared_ptr<LauncherCache> launchers, Variables usual)
    : campaign_(std::move(campaign)), dispatcher_(std::move(dispatcher)), launchers_(std::move(launchers)),
      usual_(std::move(usual))
{
}

std::shared_ptr<const SizedKernel> CampaignKernel::at(const Variables& variables)
{
    // With the usual ones in the key, a program that sets them back and forth prepares each size once.
    return sizes_.get(ByteKey(usual_, variables).bytes(), [&] { return prepare_size(variables); });
}

void CampaignKernel::set_usual(std::string_view name, Value value)
{
    Variables usual = usual_;
    usual.set(name, std::move(value));
    campaign_.file.variables().check_settable(usual);
    usual_ = std::move(usual);
}

std::pair<std::shared_ptr<const OpenCampaign>, Variables> CampaignKernel::open_for(const Variables& changes)
{
    constexpr std::size_t max_opened = 32;
    std::unique_lock lock(mutex_);
    for (auto open = opened_.begin(); open != opened_.end(); ++open) {
        if (std::optional<Variables> variables = (*open)->variables_at(changes)) {
            opened_.splice(opened_.begin(), opened_, open);
            return {*open, std::move(*variables)};
        }
    }
    lock.unlock();
    auto open = std::make_shared<const OpenCampaign>(campaign_, changes, launchers_->device().info);
    lock.lock();
    opened_.push_front(open);
    opened_.resize(std::min(opened_.size(), max_opened));
    return {open, open->first_variables()};
}

std::shared_ptr<const SizedKernel> CampaignKernel::prepare_size(const Variables& variables)
{
    Variables changes = usual_;
    for (const auto& [name, value] : variables)
        changes.set(name, value);
    auto [open, all] = open_for(changes);

    DispatchRequest request{.name = campaign_.file.name(), .device = launchers_->device().info};
    if (campaign_.hints.empty())
        request.variables = all;
    else
        for (const auto& [name, value] : all)
            if (changes.contains(name) || std::ranges::count(campaign_.hints, name) == 0)
                request.variables.set(name, value);
    const auto size = std::make_shared<const OpenCampaign::Size>(*open, std::move(all));
    request.kernel = size;
    return std::make_shared<const SizedKernel>(request.name, prepare(dispatcher_, request, *launchers_),
                                               *open, *size);
}

}  // namespace hone::detail
