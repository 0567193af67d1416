#pragma once

#include "hone/opencl.hpp"
#include "runtime/campaign_kernel.hpp"

namespace hone::detail {

/// What a hone::TunedKernel and a hone_kernel launch through.
struct KernelOnQueue {
    KernelOnQueue(ShippedCampaign campaign, Dispatcher dispatcher, cl_command_queue given,
                  const TunedKernelOptions& options)
        : kernel(std::move(campaign), std::move(dispatcher),
                 launchers_for(given, !options.use_cache             ? ""
                                      : options.cache_folder.empty() ? default_program_folder()
                                                                     : options.cache_folder),
                 options.variables),
          queue(given, true)
    {
    }

    CampaignKernel kernel;
    cl::CommandQueue queue;
};

}  // namespace hone::detail
