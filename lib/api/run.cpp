#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "api/tuning_run.hpp"
#include "base/text.hpp"
#include "plan/identity.hpp"
#include "results/store/encoding.hpp"
#include "results/store/record.hpp"
#include "runtime/routine_winners.hpp"
#include "search/tuner/final.hpp"
#include "search/tuner/workspace.hpp"

namespace hone {
namespace {

using namespace detail;

/// A winner found on other inputs is still the one to run on these.
bool differs_only_in_data(const ProblemInfo& left, const ProblemInfo& right)
{
    return left.name == right.name && are_alike(left.device, right.device) &&
           std::ranges::all_of(left.identity, [&](const auto& facet) {
               return facet.first == "inputs" || facet.first == "verification" ||
                      agree_on(left.identity, right.identity, facet.first);
           });
}

/// The winners that apply to the problem as it is now, the most recently tuned last.
std::vector<Winner> present_winners(const Problem& problem, const std::filesystem::path& path,
                                    std::vector<std::string>& notices)
{
    std::vector<Winner> winners;
    if (!std::filesystem::exists(path))
        return winners;
    if (is_database(path)) {
        const Store store(path, Store::Access::read);
        for (const StoredProblem& stored : store.problems())
            if (differs_only_in_data(problem.info(), stored.info))
                if (auto winner = winner_of(restate(read_record(store, stored), problem)))
                    winners.push_back(std::move(*winner));
        return winners;
    }
    for (Winner& winner : winners_of(read_winner_entries(path))) {
        if (!differs_only_in_data(problem.info(), winner.problem))
            continue;
        if (const auto reason = restate(winner, problem))
            notices.push_back(*reason);
        else
            winners.push_back(std::move(winner));
    }
    return winners;
}

std::optional<ValueIndices> stored_best(const Problem& problem, const std::filesystem::path& database,
                                        std::vector<std::string>& notices)
{
    const auto path = database.empty() ? default_store_path() : database;
    if (const auto missing = missing_named_database(database); !missing.empty())
        notices.push_back("there is no database " + missing);
    std::vector<Winner> winners = present_winners(problem, path, notices);
    if (winners.empty())
        for (Winner& winner : winners_of(shipped_entries(problem.info().name)))
            if (differs_only_in_data(problem.info(), winner.problem) && !restate(winner, problem))
                winners.push_back(std::move(winner));
    std::optional<ValueIndices> best;
    for (const Winner& winner : winners) {
        best = problem.space().find(winner.config);
        if (changed_parts(winner.problem.identity, problem.info().identity).empty())
            break;
    }
    return best;
}

void require_outputs(const Plan& plan, const std::vector<std::string>& wanted)
{
    std::vector<std::string> outputs;
    for (const Argument& argument : plan.arguments)
        if (argument.has_memory() && (argument.role == Role::output || argument.role == Role::inout))
            outputs.push_back(argument.name);
    for (const std::string& name : wanted)
        if (std::ranges::find(outputs, name) == outputs.end())
            throw InputError(
                fmt::format("'{}' is not an output; the campaign has: {}", name, join(outputs, ", ")));
}

Tuning run_one(const Campaign& campaign, const RunOptions& options)
{
    const Stopwatch started;
    const CampaignFile& file = CampaignState::of(campaign).file;
    const auto combinations = file.combinations();
    if (combinations.size() > 1)
        throw InputError(fmt::format("the campaign sweeps {} problems; set the swept variables to choose one",
                                     combinations.size()));
    const PoolOptions pool_options = pool_options_for(campaign, {.device = options.device});
    if (pool_options.devices.size() > 1)
        throw InputError("one configuration runs on one device; choose one");
    const std::uint64_t seed = options.seed.value_or(file.search().seed);
    const auto problem = file.bind(combinations[0], pool_options.devices[0], seed);

    Tuning tuning = heading_of(*problem);
    std::ranges::copy(problem->notices(), std::back_inserter(tuning.notices));
    const auto stored =
        options.config.empty() ? stored_best(*problem, options.database, tuning.notices) : std::nullopt;
    if (options.config.empty())
        tuning.notices.emplace_back(stored ? "running the best stored configuration"
                                           : "running the defaults: no winner is stored for this problem");
    const ValueIndices config = stored ? *stored : resolve_config(*problem, options.config);
    const TunerOptions tuner{.measure = file.measure(),
                             .is_cancelled = options.is_cancelled,
                             .on_notice = [&](const std::string& text) {
                                 tuning.notices.push_back(text);
                                 if (options.on_notice)
                                     options.on_notice(text);
                             }};
    std::ranges::for_each(std::exchange(tuning.notices, {}), tuner.on_notice);
    // The pool ends last, since it waits for a workload that only the ledger's end can stop.
    const auto pool = make_pool(pool_options);
    TrialLog trial_log(*problem, tuner);
    const auto workload = trial_log.make_bench(seed);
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
        trial_log.record(config, job_result->outcomes[0]);
        tuning.printed = job_result->printed;
        for (const std::string& name : options.outputs)
            if (const Array* output = job_result->outputs.find(name))
                tuning.outputs.set(name, host_array_of(*output));
    }
    const Ranking ranking = ranking_without_race(*problem, trial_log);
    TunerResult result = trial_log.close(1);
    result.ranking = ranking;
    result.was_cancelled = !job_result;
    fill_in(tuning, *problem, result, started.elapsed_ms());
    return tuning;
}

}  // namespace

Tuning run(const Campaign& campaign, const RunOptions& options)
{
    return CampaignState::of(campaign).explaining([&] { return run_one(campaign, options); });
}

}  // namespace hone
