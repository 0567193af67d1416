#pragma once

#include "evaluate/pool/build_cache.hpp"
#include "evaluate/pool/supervisor.hpp"
#include "evaluate/pool/time_limits.hpp"

namespace hone::detail {

/// One program of a plan, waiting for a compile worker.
struct BuildOrder {
    std::string key;
    std::shared_ptr<SharedBuild> build;
    Plan plan;
    std::size_t program = 0;
    MeasureSettings settings;
    std::shared_ptr<TimeLimits> limits;
    /// Equal for programs that differ only in their defines, and of which the same kernels are launched.
    /// Empty if it must be built alone.
    std::string family;

    /// Those that the plan launches.
    [[nodiscard]] std::vector<std::string> kernels() const;
};

/// Such builds keep their log, and so are not shared with others.
[[nodiscard]] bool wants_resources(const MeasureSettings& settings);

/// Builds the order's program in the supervisor's worker. The reply holds the build, or why there is none.
[[nodiscard]] Reply compile(Supervisor& supervisor, const BuildOrder& order, const Device& device);

struct MergedReplies {
    std::vector<Reply> replies;  ///< for the first orders, or for none if the build failed
    bool is_hopeless = false;    ///< the back end declined, or its compiler hung
};

/// Builds the orders, which are of one family, as one program. Its failure is held against none of them.
[[nodiscard]] MergedReplies compile_merged(Supervisor& supervisor, std::span<const BuildOrder> orders,
                                           const Device& device, double limit_seconds);

}  // namespace hone::detail
