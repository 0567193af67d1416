#pragma once

#include <mutex>

#include "evaluate/pool/worker_link.hpp"

namespace hone::detail {

/// The campaign's limits where it gives them, and otherwise ones that follow the times seen. Safe across
/// threads.
class TimeLimits {
public:
    [[nodiscard]] Limits current(const MeasureSettings& settings) const;
    /// A reference is often far slower than what it checks.
    [[nodiscard]] static Limits for_reference(const MeasureSettings& settings);
    /// `limits` for a run in which the driver may compile this many programs. The builds seen say nothing
    /// about how long that takes.
    [[nodiscard]] static Limits for_first_run(Limits limits, const MeasureSettings& settings,
                                              std::size_t programs);

    void saw_build(double milliseconds);
    void saw_run(double milliseconds);

private:
    mutable std::mutex mutex_;
    std::optional<double> slowest_build_ms_;
    std::optional<double> slowest_run_ms_;
};

}  // namespace hone::detail
