#include "search/replay/prior.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

/// Carries configurations of another problem into a space.
class Projection {
public:
    Projection(std::span<const RecordedResult> results, const Space& space) : space_(space)
    {
        for (const Parameter& parameter : space.parameters()) {
            const bool is_free = parameter.values.size() > 1;
            // A fixed parameter with another value there is what makes it another problem.
            const bool is_shared = std::ranges::any_of(results, [&](const RecordedResult& result) {
                const Value* value = result.config.find(parameter.name);
                return value != nullptr && (is_free || *value == parameter.values[0]);
            });
            indices_.push_back(is_shared ? index_values(parameter) : ValueIndex());
            free_count_ += is_free ? 1 : 0;
            if (is_free && !is_shared)
                missing_.push_back(parameter.name);
        }
    }

    [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }
    [[nodiscard]] bool is_close() const { return 2 * missing_.size() <= free_count_; }

    [[nodiscard]] std::optional<ValueIndices> project(const Configuration& values) const
    {
        const std::vector<Parameter>& parameters = space_.parameters();
        ValueIndices config(parameters.size());
        std::vector<std::size_t> open;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const Value* value = indices_[i].empty() ? nullptr : values.find(parameters[i].name);
            if (value == nullptr)
                open.push_back(i);
            else if (const auto index = indices_[i].find(*value); index != indices_[i].end())
                config[i] = index->second;
            else
                return std::nullopt;
        }
        // Seeded by the shared values, so that results which agree in those coincide.
        Random random(ValueIndicesHash{}(config));
        for (int attempt = 0; attempt < (open.empty() ? 1 : 16); ++attempt) {
            for (const std::size_t i : open)
                config[i] = static_cast<std::uint32_t>(random.below(parameters[i].values.size()));
            if (space_.is_valid(config))
                return config;
        }
        return std::nullopt;
    }

private:
    const Space& space_;
    std::vector<ValueIndex> indices_;  ///< empty for a parameter that is not shared
    std::vector<std::string> missing_;
    std::size_t free_count_ = 0;
};

Prior project_all(std::span<const RecordedResult> results, const Projection& projection,
                  const Objective& objective)
{
    Prior prior;
    std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash> places;
    const std::vector objectives{objective};
    for (const RecordedResult& result : results) {
        const std::optional<ValueIndices> config = projection.project(result.config);
        if (!config)
            continue;
        const auto [place, is_new] = places.try_emplace(*config, prior.points.size());
        if (is_new)
            prior.points.push_back({*config});
        std::optional<double>& best = prior.points[place->second].cost;
        for (const double cost : costs_of(result.outcome, objectives))
            best = std::min(best.value_or(cost), cost);
    }
    return prior;
}

}  // namespace

PriorMatch match_prior(std::span<const RecordedResult> results, const Space& space,
                       const Objective& objective)
{
    if (results.empty())
        return {.remark = "is not used as a prior: it holds no results"};
    const Projection projection(results, space);
    const std::string missing = join(projection.missing(), ", ");
    if (!projection.is_close())
        return {.remark = "is not used as a prior: it says nothing about " + missing};

    MeasuredNames names;
    for (const RecordedResult& result : results)
        names.add(result.outcome);
    const bool has_objective = names.contains(objective.name);
    if (!has_objective && !names.contains("time") && !names.list().empty())
        return {.remark = fmt::format("is not used as a prior: it has only {}, and no '{}'",
                                      join(names.list(), ", "), objective.name)};
    Prior prior = project_all(results, projection, has_objective ? objective : Objective{});
    if (std::ranges::none_of(prior.points, [](const Prior::Point& point) { return point.cost.has_value(); }))
        return {.remark = "is not used as a prior: none of its good configurations lies in this space"};

    std::vector<std::string> remarks;
    if (!missing.empty())
        remarks.push_back("says nothing about " + missing);
    if (!has_objective)
        remarks.push_back(fmt::format("has no '{}', so its times guide the search", objective.name));
    return {std::move(prior), join(remarks, ", and ")};
}

}  // namespace hone::detail
