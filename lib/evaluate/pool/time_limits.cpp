#include "evaluate/pool/time_limits.hpp"

#include <algorithm>

namespace hone::detail {

Limits TimeLimits::current(const MeasureSettings& settings) const
{
    const std::lock_guard lock(mutex_);
    Limits limits;
    if (slowest_build_ms_)
        limits.compile_seconds = std::max(60.0, 20 * *slowest_build_ms_ / 1000);
    if (slowest_run_ms_)
        limits.run_seconds = std::max(5.0, 10 * *slowest_run_ms_ / 1000);
    return {settings.compile_seconds.value_or(limits.compile_seconds),
            settings.run_seconds.value_or(limits.run_seconds)};
}

Limits TimeLimits::for_reference(const MeasureSettings& settings)
{
    Limits limits;
    limits.compile_seconds = std::max(limits.compile_seconds, settings.compile_seconds.value_or(0));
    limits.run_seconds = settings.run_seconds ? 10 * *settings.run_seconds : 600;
    return limits;
}

Limits TimeLimits::for_first_run(Limits limits, const MeasureSettings& settings, std::size_t programs)
{
    limits.run_seconds +=
        static_cast<double>(programs) * settings.compile_seconds.value_or(Limits{}.compile_seconds);
    limits.may_compile_in_run = true;
    return limits;
}

void TimeLimits::saw_build(double milliseconds)
{
    const std::lock_guard lock(mutex_);
    slowest_build_ms_ = std::max(slowest_build_ms_.value_or(0), milliseconds);
}

void TimeLimits::saw_run(double milliseconds)
{
    const std::lock_guard lock(mutex_);
    slowest_run_ms_ = std::max(slowest_run_ms_.value_or(0), milliseconds);
}

}  // namespace hone::detail
