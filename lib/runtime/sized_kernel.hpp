#pragma once

#include <list>

#include "campaign/open_campaign.hpp"
#include "hone/opencl.hpp"
#include "runtime/prepare.hpp"

namespace hone::detail {

/// A campaign's kernels at one size, which checks what an application passes before it launches them. Safe
/// across threads.
class SizedKernel {
public:
    /// A place in a launch's list of arguments.
    struct Place {
        const Argument* argument = nullptr;
        std::uint64_t size_bytes = 0;
        std::optional<std::size_t> in_plan;  ///< nothing if the chosen configuration does not read it
        std::span<const SizeField> sizes;
    };

    SizedKernel(std::string name, Prepared prepared, const OpenCampaign& campaign,
                const OpenCampaign::Size& size);
    SizedKernel(const SizedKernel&) = delete;
    SizedKernel& operator=(const SizedKernel&) = delete;

    [[nodiscard]] const Choice& choice() const { return prepared_.choice; }

    /// Whether the argument at this position, in a list of `count`, is a buffer or an image. Throws
    /// InputError if no launch takes that many.
    [[nodiscard]] bool takes_memory(std::size_t count, std::size_t position) const;

    /// As TunedKernel::enqueue.
    void enqueue(cl_command_queue queue, std::span<const KernelArgument> arguments,
                 std::span<const cl_event> after, cl_event* done) const;

private:
    void require_count(std::size_t count) const;

    std::string name_;
    Prepared prepared_;
    std::shared_ptr<const std::vector<OpenArgument>>
        open_arguments_;  ///< these two hold what places point to
    std::list<Argument> unplanned_;
    std::vector<Place> places_;
    std::size_t memory_count_ = 0;
};

}  // namespace hone::detail
