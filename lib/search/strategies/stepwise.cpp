#include "search/strategies/stepwise.hpp"

#include <algorithm>
#include <cmath>

namespace hone::detail {

StepwiseStrategy::StepwiseStrategy(const StrategySetup& setup)
    : space_(setup.space), random_(setup.settings.seed), sweep_(space_.first())
{
    for (std::size_t i = 0; i < space_.parameters().size(); ++i)
        if (space_.parameters()[i].values.size() > 1)
            free_parameters_.push_back(i);
}

std::vector<ValueIndices> StepwiseStrategy::ask(std::size_t count)
{
    std::vector<ValueIndices> batch;
    while (batch.size() < count) {
        std::optional<ValueIndices> config = propose();
        if (!config || is_visited(*config))
            config = random_unvisited();
        if (!config)
            break;
        visits_.emplace(*config, std::nullopt);
        batch.push_back(std::move(*config));
    }
    return batch;
}

void StepwiseStrategy::tell(const ValueIndices& config, const Outcome& outcome)
{
    std::optional<double>& cost = visits_[config];
    if (cost)
        return;
    cost = first_cost(outcome.costs);
    learn(config, outcome.costs);
    learn_effort(config, outcome.spent);
}

std::optional<double> StepwiseStrategy::known_cost(const ValueIndices& config) const
{
    const auto visit = visits_.find(config);
    return visit == visits_.end() ? std::nullopt : visit->second;
}

std::optional<ValueIndices> StepwiseStrategy::random_unvisited()
{
    if (space_.is_listed())
        return draw_from_list();
    for (int attempt = 0; attempt < 32; ++attempt)
        if (ValueIndices config = space_.sample(random_); !is_visited(config))
            return config;
    return first_unvisited();
}

std::optional<ValueIndices> StepwiseStrategy::draw_from_list()
{
    const auto count = static_cast<std::size_t>(space_.count());
    const auto index_at = [this](std::size_t place) -> std::size_t& {
        return shuffled_.try_emplace(place, place).first->second;
    };
    // Only visited configurations leave the shuffle, so one that the caller drops can be drawn again.
    while (drawn_ < count) {
        std::size_t& index = index_at(drawn_ + random_.below(count - drawn_));
        ValueIndices config = space_.at(index);
        if (!is_visited(config))
            return config;
        index = index_at(drawn_);
        shuffled_.erase(drawn_++);
    }
    return std::nullopt;
}

std::optional<ValueIndices> StepwiseStrategy::first_unvisited()
{
    while (sweep_ && is_visited(*sweep_))
        sweep_ = space_.next(*sweep_);
    return sweep_;
}

std::uint32_t StepwiseStrategy::nearest_index(std::size_t parameter, double position) const
{
    const auto last = static_cast<double>(space_.parameters()[parameter].values.size() - 1);
    return static_cast<std::uint32_t>(std::round(std::clamp(position, 0.0, last)));
}

ValueIndices StepwiseStrategy::mutate(const ValueIndices& config)
{
    if (free_parameters_.empty())
        return config;
    ValueIndices mutant;
    for (int attempt = 0; attempt < 16; ++attempt) {
        mutant = config;
        const std::size_t parameter = free_parameters_[random_.below(free_parameters_.size())];
        const std::size_t size = space_.parameters()[parameter].values.size();
        mutant[parameter] =
            static_cast<std::uint32_t>((config[parameter] + 1 + random_.below(size - 1)) % size);
        if (space_.is_valid(mutant))
            return mutant;
    }
    return space_.repair(mutant, random_);
}

std::optional<ValueIndices> StepwiseStrategy::unvisited_near(const ValueIndices& config)
{
    ValueIndices centre = space_.repair(config, random_);
    if (!is_visited(centre))
        return centre;
    constexpr int steps = 4;
    constexpr int looks_each_step = 16;
    for (int look = 1; look <= steps * looks_each_step; ++look) {
        ValueIndices mutant = mutate(centre);
        if (!is_visited(mutant))
            return mutant;
        if (look % looks_each_step == 0)
            centre = std::move(mutant);
    }
    return std::nullopt;
}

}  // namespace hone::detail
