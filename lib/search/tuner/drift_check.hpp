#pragma once

#include <map>

#include "plan/timing/drift.hpp"
#include "search/tuner/tuner.hpp"

namespace hone::detail {

/// Measures one good configuration again now and then, to learn whether the device keeps its speed.
class DriftCheck {
public:
    explicit DriftCheck(double period_ms) : period_ms_(period_ms), due_ms_(period_ms / 3) {}

    /// The configuration to measure, if it is time. It is then in flight until `observe`.
    [[nodiscard]] std::optional<ValueIndices> take_turn(double now_ms, const Trial* best);

    [[nodiscard]] bool is_in_flight() const { return is_in_flight_; }
    [[nodiscard]] const ValueIndices& config() const { return config_.value(); }

    /// After a failure, the watch starts over with another configuration.
    /// Returns a warning the first time that the device is seen to drift.
    [[nodiscard]] std::optional<std::string> observe(double now_ms, const JobResult& job_result);

private:
    double period_ms_;
    double due_ms_;
    bool is_in_flight_ = false;
    std::optional<ValueIndices> config_;
    std::map<std::size_t, DriftWatch> watches_;  ///< by device
};

}  // namespace hone::detail
