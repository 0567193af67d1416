#include "tuner/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "timing/stop_rule.hpp"

namespace hone::detail {
namespace {

std::vector<std::string> explain_no_winner(const ProblemInfo& info, const std::vector<Trial>& trials)
{
    const auto with = [&](Status status) {
        return std::ranges::count(trials, status, [](const Trial& trial) { return trial.outcome.status; });
    };
    if (with(Status::ok) > 0) {
        return {fmt::format("no configuration has a finite value for the objective '{}'",
                            info.objectives.front().name)};
    }
    // Only a comparison sets `verified`: a write out of bounds says nothing about the reference.
    const auto mismatches =
        std::ranges::count_if(trials, [](const Trial& trial) { return trial.outcome.verified; });
    if (mismatches > 0 && mismatches == with(Status::incorrect)) {
        return {
            "every configuration that ran disagrees with the reference, so the reference or the tolerance is "
            "suspect; --save-workspace keeps the arrays"};
    }
    return {};
}

}  // namespace

std::vector<std::string> diagnose(const ProblemInfo& info, const std::vector<Trial>& trials,
                                  const Verdict& verdict)
{
    if (verdict.empty())
        return explain_no_winner(info, trials);
    std::vector<std::string> warnings;
    const Outcome& winner = verdict.front().outcome;
    if (!winner.verified)
        warnings.emplace_back("the results are unverified, because the campaign has no 'verify' section");
    if (is_too_short_to_time(winner.time_ms, static_cast<double>(info.device.timer_resolution_ns))) {
        warnings.push_back(
            fmt::format("{} is too short for the timer to rank reliably; tune a larger problem",
                        format_duration(winner.time_ms)));
    }
    return warnings;
}

}  // namespace hone::detail
