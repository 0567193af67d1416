#include "api/priors.hpp"

#include <fmt/format.h>

#include "formats/recording_file.hpp"
#include "formats/stored.hpp"

namespace hone::detail {
namespace {

std::optional<Prior> prior_from(const Recording& recording, const Problem& problem)
{
    Prior prior;
    for (const RecordedResult& entry : recording.entries)
        if (const auto config = problem.space().find(entry.config);
            config && problem.space().is_valid(*config))
            prior.points.push_back(
                {*config, entry.outcome.is_ok() ? std::optional(entry.outcome.time_ms) : std::nullopt});
    return prior.points.empty() ? std::nullopt : std::optional(prior);
}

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
    for (const auto& [file, recording] : recordings_) {
        if (auto prior = prior_from(recording, problem))
            priors.push_back(std::move(*prior));
        else
            notify(fmt::format("{} is not used as a prior: none of its results for '{}' fits this space",
                               file, recording.kernel_name));
    }

    constexpr std::size_t most_stored = 4;
    const std::size_t from_files = priors.size();
    const auto own = store.find(problem.info());
    const auto stored = store.problems();
    for (auto other = stored.rbegin(); other != stored.rend() && priors.size() < from_files + most_stored;
         ++other)
        if (other->id != own && is_same_kernel(other->info, problem.info()))
            if (auto prior = prior_from(recording_of(store, *other), problem))
                priors.push_back(std::move(*prior));
    if (!priors.empty())
        notify(fmt::format("warm start from {} related result set{}", priors.size(),
                           priors.size() > 1 ? "s" : ""));
    return priors;
}

}  // namespace hone::detail
