#include "selftest/routine_checks.hpp"

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "routines/registry.hpp"
#include "runtime/dispatcher.hpp"
#include "runtime/stored_winners.hpp"

namespace hone::detail {
namespace {

/// That of the first known answer to fail, if one does.
Outcome outcome_of_answers(Evaluator& evaluator, std::vector<KnownAnswer> answers,
                           const SelftestOptions& options)
{
    for (KnownAnswer& known : answers) {
        Job job{.task = Task::check,
                .candidates = {{{0}, std::move(known.plan)}},
                .workload = std::make_shared<SharedWorkload>(std::move(known.workload), MeasureSettings{})};
        if (Outcome outcome = run_selftest_job(evaluator, std::move(job), options).outcomes.at(0);
            !outcome.is_ok())
            return outcome;
    }
    return {};
}

void check_routine(Evaluator& evaluator, const RoutineKind& kind, const Variables& variables, Device device,
                   const SelftestOptions& options, RoutineResult& result)
{
    const Dispatcher dispatcher(shipped_entries(&kind), &kind);
    Outcome outcome;
    // A kernel may allow smaller groups than the device, and a call then takes those too.
    for (bool can_shrink = true;
         can_shrink && (result.config.empty() || outcome.status == Status::over_limits);) {
        const DispatchRequest request = request_for(kind, variables, device);
        result.config = dispatcher.choices(request).at(0).config;
        outcome = outcome_of_answers(evaluator, request.kernel->known_answers(result.config), options);
        can_shrink = device.max_work_group_size > 16;
        device = with_smaller_groups(device, device.max_work_group_size / 2);
    }
    if (outcome.is_ok())
        return;
    result.status = outcome.status == Status::incorrect ? CaseStatus::failed : CaseStatus::error;
    result.message = fmt::format("{}: {}", to_string(outcome.status), outcome.message);
}

}  // namespace

std::vector<RoutineResult> check_routines(Evaluator& evaluator, const Device& device,
                                          const SelftestOptions& options)
{
    std::vector<RoutineResult> results;
    for (const auto& [name, kind] : routine_kinds()) {
        for (const Variables& variables : kind.selftests) {
            if (options.is_cancelled && options.is_cancelled())
                return results;
            RoutineResult& result =
                results.emplace_back(RoutineResult{name, variables.at("precision").to_string()});
            if (result.precision == "double" && !device.has_double) {
                result.status = CaseStatus::skipped;
                result.message = "the device has no double precision";
                continue;
            }
            const Stopwatch running;
            try {
                check_routine(evaluator, kind, variables, device, options, result);
            } catch (const Error& error) {
                result.status = CaseStatus::error;
                result.message = error.what();
            }
            result.time_ms = running.elapsed_ms();
        }
    }
    return results;
}

}  // namespace hone::detail
