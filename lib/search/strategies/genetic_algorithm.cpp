#include <algorithm>

#include "search/strategies/crossover.hpp"
#include "search/strategies/methods.hpp"

namespace hone::detail {
namespace {

/// A steady-state genetic algorithm: a child joins as soon as its result arrives and pushes out the worst, so
/// nothing waits for a generation to end.
class GeneticAlgorithm final : public StepwiseStrategy {
public:
    GeneticAlgorithm(const StrategySetup& setup, StrategyOptions& options)
        : StepwiseStrategy(setup), size_(options.count("popsize", 2).value_or(20)),
          generations_(options.count("maxiter").value_or(90)),
          mutation_odds_(options.count("mutation_chance").value_or(10)),
          crossover_(read_crossover(options).value_or(Crossover::single_point))
    {
        options.accept_constraint_aware();
    }

private:
    std::optional<ValueIndices> propose() override
    {
        if (born_ / size_ > generations_) {
            population_.clear();
            born_ = 0;
        }
        if ((++born_ <= size_ && population_.size() < size_) || population_.size() < 2)
            return random_unvisited();
        const std::size_t mother = select();
        std::size_t father = select();
        if (father == mother)
            father = (mother + 1) % population_.size();
        ValueIndices child = cross(population_[mother].config, population_[father].config, free_parameters(),
                                   crossover_, random());
        if (random().below(mutation_odds_) == 0)
            child = mutate(space().repair(child, random()));
        return unvisited_near(child);
    }

    void learn(const ValueIndices& config, const std::vector<double>& costs) override
    {
        const double cost = first_cost(costs);
        population_.insert(std::ranges::upper_bound(population_, cost, {}, &Scored::cost), {config, cost});
        if (population_.size() > size_)
            population_.pop_back();
    }

    /// The winner of a tournament of three.
    std::size_t select()
    {
        const std::size_t count = population_.size();
        return std::min({random().below(count), random().below(count), random().below(count)});
    }

    std::uint64_t size_;
    std::uint64_t generations_;
    std::uint64_t mutation_odds_;
    Crossover crossover_;
    std::vector<Scored> population_;  ///< the best first
    std::uint64_t born_ = 0;
};

}  // namespace

const MakeStrategy make_genetic_algorithm = make_method<GeneticAlgorithm>;

}  // namespace hone::detail
