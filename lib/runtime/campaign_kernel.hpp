#pragma once

#include "runtime/sized_kernel.hpp"

namespace hone::detail {

/// A campaign's kernels at any size, on one device. Safe across threads.
class CampaignKernel {
public:
    /// `usual` are the variables of a call that leaves them out.
    CampaignKernel(ShippedCampaign campaign, Dispatcher dispatcher, std::shared_ptr<LauncherCache> launchers,
                   Variables usual);

    /// Chooses a configuration for a new size, and builds it if no other size has. Throws InputError on bad
    /// variables, and as `prepare` does.
    [[nodiscard]] std::shared_ptr<const SizedKernel> at(const Variables& variables);

    /// No other thread may be using the kernel. Throws InputError on a variable that cannot be set.
    void set_usual(std::string_view name, Value value);

private:
    [[nodiscard]] std::shared_ptr<const SizedKernel> prepare_size(const Variables& variables);
    /// One that serves these changes, with the variables that it gives.
    [[nodiscard]] std::pair<std::shared_ptr<const OpenCampaign>, Variables>
    open_for(const Variables& changes);

    ShippedCampaign campaign_;
    Dispatcher dispatcher_;
    std::shared_ptr<LauncherCache> launchers_;
    Variables usual_;
    RecentMap<const SizedKernel> sizes_{max_sizes_kept};
    std::mutex mutex_;                                       ///< guards `opened_`
    std::list<std::shared_ptr<const OpenCampaign>> opened_;  ///< the most recently used first
};

}  // namespace hone::detail
