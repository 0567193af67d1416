#include "api/bundle_state.hpp"
#include "api/campaign_state.hpp"
#include "campaign/variables.hpp"
#include "hone/opencl.hpp"
#include "runtime/kernel_on_queue.hpp"

namespace hone {

using detail::KernelOnQueue;

struct TunedKernel::State {
    State(std::shared_ptr<KernelOnQueue> of_all, std::shared_ptr<const detail::SizedKernel> of_one)
        : shared(std::move(of_all)), is_sized_(of_one != nullptr), size_(std::move(of_one))
    {
    }

    /// Without one of its own, that of the options.
    [[nodiscard]] const detail::SizedKernel& size() const
    {
        if (!is_sized_) {
            auto usual = shared->kernel.at({});
            const std::scoped_lock lock(mutex_);
            if (!is_sized_)
                size_ = std::move(usual);
            is_sized_ = true;
        }
        return *size_;
    }

    std::shared_ptr<KernelOnQueue> shared;

private:
    mutable std::atomic<bool> is_sized_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const detail::SizedKernel> size_;
};

TunedKernel::TunedKernel(const Campaign& campaign, cl_command_queue queue, const TunedKernelOptions& options)
{
    using namespace detail;
    const CampaignFile& file = CampaignState::of(campaign).file;
    ShippedCampaign shipped{.file = file.for_launch(), .required = file.variables().varied()};
    const auto shared = std::make_shared<KernelOnQueue>(std::move(shipped),
                                                        Dispatcher::open(options.database), queue, options);
    state_ = std::make_shared<const State>(shared, shared->kernel.at({}));
}

TunedKernel::TunedKernel(const Bundle& bundle, cl_command_queue queue, const TunedKernelOptions& options)
{
    if (!options.database.empty())
        throw InputError("a bundle has its own winners, so it takes no database; export it again instead");
    const auto& [campaign, dispatcher] = detail::BundleState::of(bundle);
    campaign.file.variables().check_settable(options.variables);
    state_ = std::make_shared<const State>(
        std::make_shared<KernelOnQueue>(campaign, dispatcher, queue, options), nullptr);
}

TunedKernel TunedKernel::at(const Variables& variables) const
{
    return TunedKernel(std::make_shared<const State>(state_->shared, state_->shared->kernel.at(variables)));
}

const Choice& TunedKernel::choice() const
{
    return state_->size().choice();
}

void TunedKernel::enqueue(std::span<const KernelArgument> arguments, std::span<const cl_event> after,
                          cl_event* done) const
{
    state_->size().enqueue(state_->shared->queue(), arguments, after, done);
}

}  // namespace hone
