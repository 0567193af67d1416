#include "problem/evaluator.hpp"

#include <atomic>

namespace hone::detail {

Bench::Bench(std::function<Workload()> make, MeasureSettings settings)
    : settings_(std::move(settings)), make_(std::move(make))
{
    static std::atomic<std::uint64_t> benches = 0;
    id_ = ++benches;
}

const Workload& Bench::workload() const
{
    const std::lock_guard lock(mutex_);
    if (!workload_)
        workload_ = make_();
    return *workload_;
}

}  // namespace hone::detail
