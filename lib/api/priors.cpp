#include "api/priors.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "plan/size_point.hpp"
#include "results/formats/recording_file.hpp"
#include "search/replay/prior.hpp"

namespace hone::detail {
namespace {

bool is_same_kernel(const ProblemInfo& stored, const ProblemInfo& wanted)
{
    const std::string* source = stored.identity.find("source");
    return stored.name == wanted.name || (source != nullptr && *source == wanted.identity.at("source"));
}

}  // namespace

PriorSources::PriorSources(const std::vector<std::filesystem::path>& files)
{
    for (const auto& file : files)
        for (Recording& recording : read_recordings(file))
            recordings_.emplace_back(file.string(), std::move(recording));
}

std::vector<Prior> PriorSources::gather(const Problem& problem, const Store& store,
                                        const Notify& notify) const
{
    std::vector<Prior> priors;
    const Objective& objective = problem.info().objectives.front();
    for (const auto& [file, recording] : recordings_) {
        PriorMatch match = match_prior(recording.entries, problem.space(), objective);
        if (!match.remark.empty())
            notify(fmt::format("'{}' {}", file, match.remark));
        if (match.prior)
            priors.push_back(std::move(*match.prior));
    }

    constexpr std::size_t max_stored = 4;
    const std::size_t from_files = priors.size();
    const auto own = store.find(problem.info());
    auto stored = store.problems();
    std::ranges::stable_sort(stored, std::greater{}, [&](const StoredProblem& other) {
        return size_distance(problem.info().variables, other.info.variables);
    });
    for (auto other = stored.rbegin(); other != stored.rend() && priors.size() < from_files + max_stored;
         ++other) {
        if (other->id == own || !is_same_kernel(other->info, problem.info()))
            continue;
        std::vector<RecordedResult> results;
        for (StoredResult& result : store.results(other->id))
            results.push_back({std::move(result.config), std::move(result.outcome)});
        if (auto prior = match_prior(results, problem.space(), objective).prior)
            priors.push_back(std::move(*prior));
    }
    if (!priors.empty())
        notify(fmt::format("warm start from {} related result set{}", priors.size(),
                           priors.size() > 1 ? "s" : ""));
    return priors;
}

}  // namespace hone::detail
