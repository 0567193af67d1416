#pragma once

#include <cstddef>

namespace hone::detail {

/// How many programs of one source to build as one. More share the fixed cost of a build; fewer start the
/// device sooner, spread better over the compilers and lose less to a failure.
///
/// Times decide as little as they can. A search that is repeated then makes the same programs, which the
/// driver's cache has.
class MergePolicy {
public:
    /// With `has_cost_per_kernel`, the driver does most of its work for each kernel, however small.
    MergePolicy(std::size_t compilers, bool has_cost_per_kernel)
        : compilers_(compilers), has_cost_per_kernel_(has_cost_per_kernel)
    {
    }

    /// The size of the next build, when `waiting` programs wait.
    [[nodiscard]] std::size_t take(std::size_t waiting);

    /// How far apart in the queue to take them. Neighbours are alike, and slow ones must not share a build.
    [[nodiscard]] std::size_t stride(std::size_t waiting, std::size_t size) const;

    /// When to give up on a build of this size, and build its programs alone.
    [[nodiscard]] double limit_seconds(std::size_t size) const;

    void saw_success(std::size_t size, double milliseconds);
    /// Of a merged build.
    void saw_failure(bool is_hopeless);

private:
    [[nodiscard]] std::size_t size_for(std::size_t waiting) const;
    [[nodiscard]] double mean_alone_ms() const { return alone_ms_ / static_cast<double>(alone_count_); }

    std::size_t compilers_;
    bool has_cost_per_kernel_;
    std::size_t taken_ = 0;
    std::size_t alone_count_ = 0;
    double alone_ms_ = 0;
    std::size_t successes_ = 0;
    std::size_t failures_ = 0;
    bool is_hopeless_ = false;
    bool is_all_fixed_cost_ = false;  ///< several take about as long as one
};

}  // namespace hone::detail
