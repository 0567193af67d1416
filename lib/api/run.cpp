#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "api/tuning_run.hpp"
#include "base/text.hpp"
#include "routines/registry.hpp"
#include "runtime/stored_winners.hpp"
#include "search/tuner/final.hpp"
#include "search/tuner/other_sizes.hpp"
#include "search/tuner/workspace.hpp"

namespace hone {
namespace {

using namespace detail;

void require_outputs(const Plan& plan, const std::vector<std::string>& wanted)
{
    std::vector<std::string> outputs;
    for (const Argument& argument : plan.arguments)
        if (argument.is_result())
            outputs.push_back(argument.name);
    for (const std::string& name : wanted)
        if (std::ranges::find(outputs, name) == outputs.end())
            throw InputError(
                fmt::format("'{}' is not an output; the campaign has: {}", name, join(outputs, ", ")));
}

}  // namespace

Tuning detail::run_one(const Campaign& campaign, const RunOptions& options, PoolSource& pools)
{
    const Stopwatch started;
    const CampaignFile& file = CampaignState::of(campaign).file;
    const auto combinations = file.combinations();
    if (combinations.size() > 1)
        throw InputError(fmt::format("the campaign sweeps {} problems; set the swept variables to choose one",
                                     combinations.size()));
    const PoolOptions pool_options = pool_options_for(campaign, {.device = options.device}, pools);
    if (pool_options.devices.size() > 1)
        throw InputError("one configuration runs on one device; choose one");
    const std::uint64_t seed = options.seed.value_or(file.search().seed);
    const auto problem = file.bind(combinations[0], pool_options.devices[0], seed);

    Tuning tuning = heading_of(*problem);
    std::ranges::copy(problem->notices(), std::back_inserter(tuning.notices));
    const auto stored =
        options.config.empty()
            ? measured_winner(*problem, options.database, routine_kinds().find(file.name()), tuning.notices)
            : std::nullopt;
    if (options.config.empty())
        tuning.notices.emplace_back(stored ? "running the best stored configuration"
                                           : "running the defaults: no winner is stored for this problem");
    const ValueIndices config = stored ? *stored : resolve_config(*problem, options.config);
    const TunerOptions tuner{.search = {.seed = seed},
                             .measure = file.measure(),
                             .workspace = options.workspace,
                             .is_cancelled = options.is_cancelled,
                             .on_notice = [&](const std::string& text) {
                                 tuning.notices.push_back(text);
                                 if (options.on_notice)
                                     options.on_notice(text);
                             }};
    std::ranges::for_each(std::exchange(tuning.notices, {}), tuner.on_notice);
    // The pool ends last, since it waits for a workload that only the trial log's end can stop.
    const auto pool = pools.open(pool_options);
    TrialLog trial_log(*problem, tuner);
    const auto workload = trial_log.make_workload(seed);
    Job job{.candidates = {{config, problem->plan(config)}},
            .workload = workload,
            .keep_arrays = options.outputs.empty() ? arrays_to_keep(options.workspace) : KeepArrays::always};
    require_outputs(job.candidates[0].plan, options.outputs);

    pool->submit(std::move(job));
    std::optional<JobResult> job_result;
    while (!job_result && !trial_log.is_cancelled())
        job_result = trial_log.wait(*pool, std::chrono::milliseconds(100));
    if (job_result) {
        if (job_result->has_bad_signature)
            throw InputError(job_result->outcomes[0].message);
        if (job_result->outcomes[0].status == Status::incorrect && !options.workspace.empty())
            trial_log.notice(save_workspace(options.workspace, *problem, config, *workload, *job_result));
        if (trial_log.record(config, job_result->outcomes[0]).outcome.is_ok())
            for (auto& [wrong, outcome, when] : OtherSizes(*problem, *pool, trial_log, tuner).check({config}))
                trial_log.disqualify(wrong, std::move(outcome), when);
        tuning.printed = job_result->printed;
        for (const std::string& name : options.outputs)
            if (const Array* output = job_result->outputs.find(name))
                tuning.outputs.set(name, host_array_of(*output));
    }
    const Ranking ranking = ranking_without_race(*problem, trial_log);
    TunerResult result = trial_log.close(1);
    result.ranking = ranking;
    result.was_cancelled = !job_result || (trial_log.is_cancelled() && !problem->other_sizes().empty());
    fill_in(tuning, *problem, result, started.elapsed_ms());
    return tuning;
}

}  // namespace hone
