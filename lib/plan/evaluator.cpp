#include "plan/evaluator.hpp"

#include <atomic>

namespace hone::detail {

SharedWorkload::SharedWorkload(std::function<Workload()> make, MeasureSettings settings)
    : settings_(std::move(settings)), make_(std::move(make))
{
    static std::atomic<std::uint64_t> workloads = 0;
    id_ = ++workloads;
}

const Workload& SharedWorkload::data() const
{
    const std::lock_guard lock(mutex_);
    if (!workload_)
        workload_ = make_();
    return *workload_;
}

}  // namespace hone::detail
