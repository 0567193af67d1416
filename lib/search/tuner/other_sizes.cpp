#include "search/tuner/other_sizes.hpp"

#include <algorithm>

#include "search/tuner/workspace.hpp"

namespace hone::detail {

std::vector<OtherSizes::Failure> OtherSizes::check(std::vector<ValueIndices> configs)
{
    std::erase_if(configs,
                  [&](const ValueIndices& config) { return std::ranges::count(checked_, config) > 0; });
    checked_.insert(checked_.end(), configs.begin(), configs.end());
    std::vector<Failure> failures;
    for (const Problem* size : problem_.other_sizes()) {
        // The limit that the search arrived at would not do for a larger size.
        constexpr double run_seconds = 60;
        const auto workload = std::make_shared<const SharedWorkload>(
            [size, seed = options_.search.seed] { return size->workload(seed); },
            MeasureSettings{.compile_seconds = options_.measure.compile_seconds,
                            .run_seconds = options_.measure.run_seconds.value_or(run_seconds)});
        Variables changed;
        for (const auto& [name, value] : size->info().variables)
            if (value != problem_.info().variables.at(name))
                changed.set(name, value);
        for (const ValueIndices& config : configs) {
            if (changed.empty() || std::ranges::count(failures, config, &Failure::config) > 0)
                continue;
            if (auto outcome = check_at(*size, config, workload); outcome && !outcome->is_ok())
                failures.push_back({config, std::move(*outcome), "at " + to_string(changed)});
        }
    }
    return failures;
}

std::optional<Outcome> OtherSizes::check_at(const Problem& size, const ValueIndices& config,
                                            const std::shared_ptr<const SharedWorkload>& workload)
{
    const auto there = size.space().find(problem_.space().values(config));
    if (!there || !size.space().is_valid(*there) || trial_log_.is_cancelled())
        return std::nullopt;
    Job job{.task = Task::check, .workload = workload, .keep_arrays = arrays_to_keep(options_.workspace)};
    try {
        job.candidates.push_back({*there, size.plan(*there)});
    } catch (const InputError& error) {
        return failure(Status::launch_error, error.what());
    }
    evaluator_.submit(std::move(job));
    while (!trial_log_.is_cancelled()) {
        // That a check proves little at a size such as 1 is no news.
        if (auto job_result = trial_log_.wait(evaluator_, std::chrono::milliseconds(100), false)) {
            if (!job_result->outputs.empty())
                trial_log_.notice(save_workspace(options_.workspace, size, *there, *workload, *job_result));
            return std::move(job_result->outcomes[0]);
        }
        trial_log_.show_progress({.is_racing = true});
    }
    evaluator_.cancel();
    return std::nullopt;
}

}  // namespace hone::detail
