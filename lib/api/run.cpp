#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "api/session.hpp"
#include "base/text.hpp"
#include "problem/identity.hpp"
#include "runtime/routine_winners.hpp"
#include "store/encoding.hpp"
#include "store/record.hpp"
#include "tuner/final.hpp"
#include "tuner/workspace.hpp"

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
    for (Winner& winner : winners_of(read_standings(path))) {
        if (!differs_only_in_data(problem.info(), winner.problem))
            continue;
        if (const auto reason = restate(winner, problem))
            notices.push_back(*reason);
        else
            winners.push_back(std::move(winner));
    }
    return winners;
}

std::optional<Config> stored_best(const Problem& problem, const std::filesystem::path& database,
                                  std::vector<std::string>& notices)
{
    const auto path = database.empty() ? default_store_path() : database;
    if (const auto missing = missing_named_database(database); !missing.empty())
        notices.push_back("there is no database " + missing);
    std::vector<Winner> winners = present_winners(problem, path, notices);
    if (winners.empty())
        for (Winner& winner : winners_of(shipped_standings(problem.info().name)))
            if (differs_only_in_data(problem.info(), winner.problem) && !restate(winner, problem))
                winners.push_back(std::move(winner));
    std::optional<Config> best;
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
    const Config config = stored ? *stored : resolve_config(*problem, options.config);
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
    Ledger ledger(*problem, tuner);
    const auto bench = ledger.make_bench(seed);
    Job job{.candidates = {{config, problem->plan(config)}},
            .bench = bench,
            .keep_arrays = options.outputs.empty() ? arrays_to_keep(options.workspace) : KeepArrays::always};
    require_outputs(job.candidates[0].plan, options.outputs);

    pool->submit(std::move(job));
    std::optional<Report> report;
    while (!report && !ledger.is_cancelled())
        report = ledger.wait(*pool, std::chrono::milliseconds(100));
    if (report) {
        if (report->has_bad_signature)
            throw InputError(report->outcomes[0].message);
        if (report->outcomes[0].status == Status::incorrect && !options.workspace.empty())
            ledger.notice(save_workspace(options.workspace, *problem, config, *bench, *report));
        ledger.record(config, report->outcomes[0]);
        tuning.printed = report->printed;
        for (const std::string& name : options.outputs)
            if (const Array* output = report->outputs.find(name))
                tuning.outputs.set(name, host_array_of(*output));
    }
    const Verdict verdict = verdict_without_race(*problem, ledger);
    TunerResult result = ledger.close(1);
    result.verdict = verdict;
    result.was_cancelled = !report;
    fill_in(tuning, *problem, result, started.elapsed_ms());
    return tuning;
}

}  // namespace

Tuning run(const Campaign& campaign, const RunOptions& options)
{
    return CampaignState::of(campaign).explaining([&] { return run_one(campaign, options); });
}

}  // namespace hone
