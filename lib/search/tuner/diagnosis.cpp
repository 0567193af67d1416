#include "search/tuner/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/timing/stop_rule.hpp"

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

std::vector<std::string> program_keys(const Plan& plan)
{
    std::vector<std::string> keys;
    std::ranges::transform(plan.programs, std::back_inserter(keys), &Program::key);
    return keys;
}

}  // namespace

std::optional<std::string> explain_lone_reference(const Problem& problem, const std::vector<Trial>& trials)
{
    const auto values = problem.reference_config();
    const auto reference = values ? problem.space().find(*values) : std::nullopt;
    if (!reference)
        return std::nullopt;
    const std::vector<std::string> keys = program_keys(problem.plan(*reference));
    std::size_t mismatches = 0, others = 0;
    for (const auto& [config, outcome, is_reused] : trials) {
        if (outcome.is_ok() && program_keys(problem.plan(config)) != keys)
            return std::nullopt;
        mismatches += !outcome.is_ok() && outcome.verified ? 1 : 0;
        others += outcome.is_ok() && config != *reference ? 1 : 0;
    }
    if (mismatches > 0)
        return fmt::format(
            "the reference configuration, {}, agrees only with itself, and {} others disagree, so "
            "the reference or the tolerance is suspect; --save-workspace keeps the arrays",
            to_string(*values), mismatches);
    if (others == 0)
        return "the winner is the reference configuration, and was compared only with itself";
    return std::nullopt;
}

std::vector<std::string> diagnose(const Problem& problem, const std::vector<Trial>& trials,
                                  const Ranking& ranking)
{
    const ProblemInfo& info = problem.info();
    if (ranking.empty()) {
        std::vector<std::string> reasons = explain_no_winner(info, trials);
        if (std::ranges::any_of(trials,
                                [](const Trial& trial) { return trial.is_reused && !trial.outcome.is_ok(); }))
            reasons.emplace_back(
                "stored failures were reused, not run again; --retry-failed runs them again");
        return reasons;
    }
    const Outcome& winner = ranking.front().outcome;
    std::vector<std::string> warnings = winner.doubts;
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
