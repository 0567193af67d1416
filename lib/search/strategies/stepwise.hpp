#pragma once

#include <limits>
#include <optional>
#include <unordered_map>
#include <vector>

#include "search/strategies/strategy.hpp"

namespace hone::detail {

/// What a failure costs to strategies that only compare costs.
inline constexpr double failed_cost = std::numeric_limits<double>::infinity();

/// A configuration and the cost of its first objective.
struct Scored {
    ValueIndices config;
    double cost = failed_cost;
};

[[nodiscard]] inline double first_cost(const std::vector<double>& costs)
{
    return costs.empty() ? failed_cost : costs.front();
}

/// Keeps the promises of Strategy, so that a method only proposes one configuration at a time and learns.
class StepwiseStrategy : public Strategy {
public:
    [[nodiscard]] std::vector<ValueIndices> ask(std::size_t count) final;
    void tell(const ValueIndices& config, const Outcome& outcome) final;

protected:
    explicit StepwiseStrategy(const StrategySetup& setup);

    /// A valid configuration. Nothing, or one that was visited, gives way to a random unvisited one.
    [[nodiscard]] virtual std::optional<ValueIndices> propose() = 0;

    /// Called once for a configuration, which may not have been proposed. `costs` is empty if it failed.
    virtual void learn(const ValueIndices& /*config*/, const std::vector<double>& /*costs*/) {}
    /// Called with it.
    virtual void learn_effort(const ValueIndices& /*config*/, const PhaseTimes& /*spent*/) {}

    [[nodiscard]] const Space& space() const { return space_; }
    [[nodiscard]] Random& random() { return random_; }

    /// Whether it was asked for or told.
    [[nodiscard]] bool is_visited(const ValueIndices& config) const { return visits_.contains(config); }
    [[nodiscard]] std::size_t visit_count() const { return visits_.size(); }

    /// Nothing until it is told.
    [[nodiscard]] std::optional<double> known_cost(const ValueIndices& config) const;

    /// The index of the parameter's value that is nearest to a fractional index.
    [[nodiscard]] std::uint32_t nearest_index(std::size_t parameter, double position) const;

    /// The parameters that have more than one value.
    [[nodiscard]] const std::vector<std::size_t>& free_parameters() const { return free_parameters_; }

    /// Nothing when none is left.
    [[nodiscard]] std::optional<ValueIndices> first_unvisited();
    [[nodiscard]] std::optional<ValueIndices> random_unvisited();

    /// A valid configuration that differs in one parameter, or in few where the constraints leave no such.
    [[nodiscard]] ValueIndices mutate(const ValueIndices& config);

    /// `config` if it is valid and unvisited, else such a one near it, if a short walk finds any.
    [[nodiscard]] std::optional<ValueIndices> unvisited_near(const ValueIndices& config);

private:
    std::optional<ValueIndices> draw_from_list();

    Space space_;
    Random random_;
    std::vector<std::size_t> free_parameters_;
    std::unordered_map<ValueIndices, std::optional<double>, ValueIndicesHash> visits_;

    /// A Fisher-Yates shuffle of the list that stores only the places it has changed.
    std::unordered_map<std::size_t, std::size_t> shuffled_;
    std::size_t drawn_ = 0;
    /// Everything before this is visited.
    std::optional<ValueIndices> sweep_;
};

}  // namespace hone::detail
