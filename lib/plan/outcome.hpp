#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hone/kernel_share.hpp"
#include "hone/objective.hpp"
#include "hone/status.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// What one configuration took to evaluate.
struct PhaseTimes {
    double compile_ms = 0;
    double verify_ms = 0;
    double measure_ms = 0;
};

/// A measurement, or a failure with its cause.
struct Outcome {
    Status status = Status::ok;
    std::string message;
    bool verified = false;  ///< its outputs were compared with a reference
    double time_ms = 0;     ///< the median of the samples
    std::vector<double> samples_ms;
    Metrics observed;  ///< from observers, and the error against the reference
    Metrics metrics;   ///< the campaign's, computed by the tuner
    /// One for each objective, lower being better; computed by the tuner. Empty when it failed, or when an
    /// objective has no finite value.
    std::vector<double> costs;
    PhaseTimes spent;
    bool is_confirmed = false;        ///< it also passed the final checks, which a verified winner must
    std::vector<std::string> doubts;  ///< a line for each reason why the comparison could hardly fail
    std::vector<KernelShare> kernels;

    [[nodiscard]] bool is_ok() const { return status == Status::ok; }
};

[[nodiscard]] Outcome failure(Status status, std::string message);

[[nodiscard]] std::optional<Status> parse_status(std::string_view name);

/// The value of `time`, a metric or an observed value.
[[nodiscard]] std::optional<double> value_of(const Outcome& outcome, std::string_view name);

/// What `Outcome::costs` should hold: each objective's value, negated where it is maximised.
[[nodiscard]] std::vector<double> costs_of(const Outcome& outcome, const std::vector<Objective>& objectives);

}  // namespace hone::detail
