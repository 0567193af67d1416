#include <algorithm>
#include <cmath>
#include <unordered_set>

#include <fmt/core.h>

#include "search/strategies/methods.hpp"

namespace hone::detail {
namespace {

/// Simulated annealing on relative differences of cost. The candidates in flight are all neighbours of the
/// current configuration, and each may take its place on arrival.
class SimulatedAnnealing final : public StepwiseStrategy {
public:
    SimulatedAnnealing(const StrategySetup& setup, StrategyOptions& options)
        : StepwiseStrategy(setup), hottest_(options.number("T", temperatures).value_or(0.1)),
          coldest_(options.number("T_min", temperatures).value_or(hottest_ / 1000)),
          cooling_(options.number("alpha", {.excludes_min = true})),
          steps_each_(options.count("maxiter").value_or(1)), temperature_(hottest_)
    {
        options.accept_constraint_aware();
        if (coldest_ > hottest_)
            options.refuse("T_min", fmt::format("at most T, which is {}", hottest_));
        // Unless the user sets the pace, one cooling takes the budget, if that is modest.
        const std::uint64_t budget = evaluation_budget(setup.settings, space()).value_or(longest_cooling);
        const auto steps =
            static_cast<double>(std::clamp<std::uint64_t>(budget / steps_each_, 1, longest_cooling));
        if (!cooling_)
            cooling_ = std::pow(coldest_ / hottest_, 1 / steps);
    }

private:
    static constexpr OptionRange temperatures{.most = 1e9, .excludes_min = true};
    static constexpr std::uint64_t longest_cooling = 1000;
    static constexpr std::size_t first_samples = 8;

    std::optional<ValueIndices> propose() override
    {
        if (!current_ || visit_count() < first_samples)
            return random_unvisited();
        if (++steps_ % steps_each_ == 0)
            temperature_ *= *cooling_;
        if (temperature_ < coldest_)
            temperature_ = hottest_;
        // Results that are known move the walk for free, which is also how it leaves an exhausted valley.
        for (int look = 0; look < 64; ++look) {
            ValueIndices neighbour = mutate(current_->config);
            if (!is_visited(neighbour)) {
                steps_in_flight_.insert(neighbour);
                return neighbour;
            }
            if (const auto cost = known_cost(neighbour))
                consider({std::move(neighbour), *cost}, temperature_);
        }
        std::optional<ValueIndices> jump = unvisited_near(current_->config);
        if (jump)
            steps_in_flight_.insert(*jump);
        return jump;
    }

    void learn(const ValueIndices& config, const std::vector<double>& costs) override
    {
        // The first samples and resumed results are no steps of the walk: it starts from the best of them.
        consider({config, first_cost(costs)}, steps_in_flight_.erase(config) > 0 ? temperature_ : 0);
    }

    void consider(Scored other, double temperature)
    {
        if (other.cost == failed_cost)
            return;
        if (current_ && other.cost > current_->cost) {
            const double size = std::max(std::abs(other.cost), std::abs(current_->cost));
            const double loss = other.cost / size - current_->cost / size;
            if (temperature == 0 || !random().chance(std::exp(-loss / temperature)))
                return;
        }
        current_ = std::move(other);
    }

    double hottest_;
    double coldest_;
    std::optional<double> cooling_;
    std::uint64_t steps_each_;
    double temperature_;
    std::uint64_t steps_ = 0;
    std::optional<Scored> current_;
    std::unordered_set<ValueIndices, ValueIndicesHash> steps_in_flight_;
};

}  // namespace

const MakeStrategy make_simulated_annealing = make_method<SimulatedAnnealing>;

}  // namespace hone::detail
