#include "evaluate/pool/merge_policy.hpp"

#include <algorithm>

#include "base/rounding.hpp"

namespace hone::detail {

std::size_t MergePolicy::take(std::size_t waiting)
{
    const std::size_t size = size_for(waiting);
    taken_ += size;
    return size;
}

std::size_t MergePolicy::size_for(std::size_t waiting) const
{
    // Beside such a build, the fixed cost does not matter.
    constexpr double long_build_ms = 4000;
    constexpr std::size_t usual_size = 8, max_size = 32;
    // A failure wastes about one build, and a success saves several.
    const bool fails_too_often = is_hopeless_ || failures_ > 1 + 2 * successes_;
    if (alone_count_ == 0 || mean_alone_ms() > long_build_ms || fails_too_often)
        return 1;
    if (is_all_fixed_cost_ && failures_ == 0)
        return std::min(waiting, max_size);
    // The device has no more to do meanwhile than what was built before.
    const std::size_t most = std::min(1 + taken_ / compilers_, usual_size);
    // If this build takes twice the usual time, it still ends with the other compilers'.
    return std::clamp<std::size_t>(divide_up(waiting, 2 * compilers_ - 1), 1, most);
}

std::size_t MergePolicy::stride(std::size_t waiting, std::size_t size) const
{
    // Further back, a long search's queue grows as results come, which is at no fixed time.
    const std::size_t span = std::max(std::min(waiting, 16 * compilers_), size);
    return size > 1 ? (span - 1) / (size - 1) : 1;
}

double MergePolicy::limit_seconds(std::size_t size) const
{
    return 10 + 4 * static_cast<double>(size) * mean_alone_ms() / 1000;
}

void MergePolicy::saw_success(std::size_t size, double milliseconds)
{
    // A quicker one came from the driver's cache, and says nothing of the next.
    constexpr double min_build_ms = 100;
    if (size == 1) {
        ++alone_count_;
        alone_ms_ += milliseconds;
        return;
    }
    ++successes_;
    const double added_ms = (milliseconds - mean_alone_ms()) / static_cast<double>(size - 1);
    if (size > 2 && !has_cost_per_kernel_ && std::min(milliseconds, mean_alone_ms()) > min_build_ms)
        is_all_fixed_cost_ = added_ms < mean_alone_ms() / 16;
}

void MergePolicy::saw_failure(bool is_hopeless)
{
    ++failures_;
    is_hopeless_ = is_hopeless_ || is_hopeless;
}

}  // namespace hone::detail
