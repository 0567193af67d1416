#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hone/device.hpp"
#include "plan/evaluator.hpp"

namespace hone::detail {

enum class CaseStatus : std::uint8_t {
    passed,
    failed,   ///< it ran, and a result is wrong
    error,    ///< it did not build, or took its process down
    skipped,  ///< the device lacks the type
};

struct CaseResult {
    std::string name;
    CaseStatus status = CaseStatus::passed;
    std::size_t samples = 0;  ///< that were judged
    std::size_t wrong = 0;
    double worst_error = 0;  ///< in units of u^2, as is the bound
    double bound = 0;
    std::string message;
};

struct GroupResult {
    std::string name;
    std::string precision;
    CaseStatus status = CaseStatus::passed;
    std::string message;  ///< why no case was judged, or else that of the first to fail
    double time_ms = 0;
    std::vector<CaseResult> cases;
};

/// A built-in routine's first choice for one problem, against its known answers.
struct RoutineResult {
    std::string name;
    std::string precision;
    Configuration config;
    CaseStatus status = CaseStatus::passed;
    std::string message;
    double time_ms = 0;
};

struct SelftestOptions {
    std::string build_options;
    std::uint64_t seed = 1;
    std::function<bool()> is_cancelled;
};

/// Whether a device and its compiler keep <hone/compensated.cl> exact, and get the routines right.
struct Selftest {
    Device device;
    std::string build_options;
    std::uint64_t seed = 1;
    bool interrupted = false;
    std::vector<GroupResult> groups;
    std::vector<RoutineResult> routines;  ///< none with build options, which no routine is ever given

    [[nodiscard]] bool has_passed() const;
};

/// Waits for one job's result. Throws Error with the cause if there is none.
[[nodiscard]] JobResult run_selftest_job(Evaluator& evaluator, Job job, const SelftestOptions& options);

/// `evaluator` runs on `device`. Whatever befalls a group there is that group's result.
[[nodiscard]] Selftest run_selftest(Evaluator& evaluator, const Device& device,
                                    const SelftestOptions& options);

}  // namespace hone::detail
