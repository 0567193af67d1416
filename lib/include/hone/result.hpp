#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hone/campaign.hpp"
#include "hone/device.hpp"
#include "hone/export.hpp"
#include "hone/kernel_share.hpp"
#include "hone/objective.hpp"
#include "hone/space_size.hpp"
#include "hone/status.hpp"
#include "hone/value.hpp"

namespace hone {

/// What became of one configuration.
struct Result {
    Configuration config;
    Status status = Status::ok;
    std::string message;    ///< why it failed
    bool verified = false;  ///< it is good, and its outputs were compared with a reference
    bool reused = false;    ///< it came from the database
    double time_ms = 0;     ///< the median of the samples
    double low_ms = 0;      ///< the median's 95% interval
    double high_ms = 0;
    bool too_short = false;  ///< for the device's timer to rank
    std::vector<double> samples_ms;
    Metrics metrics;   ///< the campaign's
    Metrics observed;  ///< from observers, and the error against the reference
    /// It is offered as a winner or on a Pareto front, but the search ended before its final checks. It is
    /// then not `verified`.
    bool provisional = false;
    std::vector<KernelShare> kernels;  ///< in the order of their first launches
};

struct TimeSpent {
    double compile_ms = 0;
    double verify_ms = 0;
    double measure_ms = 0;
    double strategy_ms = 0;
    double framework_ms = 0;
};

/// What Oclgrind made of the winner.
struct Sanitized {
    bool is_clean = false;
    Variables variables;  ///< the size that it ran at
    std::string message;  ///< its findings, or why it could not finish
};

/// The outcome for one problem on one model of device.
struct Tuning {
    std::string campaign;
    Variables variables;
    Device device;
    std::size_t device_count = 1;
    SpaceSize space;
    std::vector<Objective> objectives;

    std::vector<Result> results;  ///< reused and new, as the search measured them
    std::size_t evaluated = 0;
    std::size_t reused = 0;

    std::optional<Result> best;  ///< as the closing race measured it; nothing if no configuration is good
    std::vector<Configuration> ties;   ///< those that the race could not tell from it
    std::vector<Result> finalists;     ///< all that raced, the winner first
    std::optional<Result> baseline;    ///< the default configuration, if it was tried
    std::vector<Result> pareto_front;  ///< with several objectives
    std::optional<Sanitized> sanitized;
    Arrays outputs;       ///< from `run`, when asked for
    std::string printed;  ///< from `run`: the end of what the kernel printed

    bool interrupted = false;
    std::vector<std::string> notices;
    double wall_ms = 0;
    TimeSpent time_spent;   ///< divides `wall_ms`
    TimeSpent worker_time;  ///< summed over the workers

    std::vector<std::string> unchecked;  ///< the outputs that the campaign ignores
    std::string advice;                  ///< for a captured launch: what to change in its program
};

/// As `hone tune --json` prints it.
[[nodiscard]] HONE_API std::string to_json(const Tuning& tuning);

}  // namespace hone
