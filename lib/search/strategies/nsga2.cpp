#include <algorithm>
#include <numeric>

#include "plan/pareto.hpp"
#include "search/strategies/crossover.hpp"
#include "search/strategies/methods.hpp"

namespace hone::detail {
namespace {

using CostTable = std::vector<std::vector<double>>;

/// Orders a front by crowding distance, the loneliest first.
void sort_by_crowding(std::vector<std::size_t>& front, const CostTable& costs)
{
    std::vector<double> room(costs.size());
    for (std::size_t objective = 0; objective < costs[front.front()].size(); ++objective) {
        const auto cost = [&](std::size_t index) { return costs[index][objective] / 2; };
        std::ranges::stable_sort(front, {}, cost);
        const double range = cost(front.back()) - cost(front.front());
        for (std::size_t i = 1; i + 1 < front.size() && range > 0; ++i)
            room[front[i]] += (cost(front[i + 1]) - cost(front[i - 1])) / range;
        room[front.front()] = room[front.back()] = std::numeric_limits<double>::infinity();
    }
    std::ranges::stable_sort(front, std::greater{}, [&](std::size_t index) { return room[index]; });
}

/// A steady-state NSGA-II: the population is ranked by front and then by crowding after each result.
class Nsga2 final : public StepwiseStrategy {
public:
    Nsga2(const StrategySetup& setup, StrategyOptions& options)
        : StepwiseStrategy(setup), size_(options.count("popsize", 2).value_or(20)),
          generations_(options.count("maxiter")), crossover_(read_any_crossover(options)),
          crossover_chance_(options.number("crossover_prob", {}).value_or(1)),
          mutation_chance_(read_mutation_chance(options))
    {
        options.accept_constraint_aware();
    }

private:
    static Crossover read_any_crossover(StrategyOptions& options)
    {
        const Crossover method = read_crossover(options).value_or(Crossover::two_point);
        const auto name = options.choice(
            "crossover_operator", {"single-point-crossover", "two-point-crossover", "uniform-crossover"});
        if (!name)
            return method;
        if (name->starts_with("uniform"))
            return Crossover::uniform;
        return name->starts_with("two") ? Crossover::two_point : Crossover::single_point;
    }

    static double read_mutation_chance(StrategyOptions& options)
    {
        const auto odds = static_cast<double>(options.count("mutation_chance").value_or(10));
        return options.number("mutation_prob", {}).value_or(1 / odds);
    }

    std::optional<ValueIndices> propose() override
    {
        if (generations_ && born_ / size_ > *generations_) {
            members_.clear();
            costs_.clear();
            born_ = 0;
        }
        if ((++born_ <= size_ && members_.size() < size_) || members_.size() < 2)
            return random_unvisited();
        ValueIndices child = select();
        if (random().chance(crossover_chance_))
            child = cross(child, select(), free_parameters(), crossover_, random());
        if (random().chance(mutation_chance_))
            child = mutate(space().repair(child, random()));
        return unvisited_near(child);
    }

    void learn(const ValueIndices& config, const std::vector<double>& costs) override
    {
        if (costs.empty())
            return;
        members_.push_back(config);
        costs_.push_back(costs);

        std::vector<ValueIndices> members;
        CostTable ranked;
        while (members.size() < std::min<std::size_t>(size_, members_.size())) {
            std::vector<std::size_t> front = pareto_front(costs_);
            sort_by_crowding(front, costs_);
            front.resize(std::min<std::size_t>(front.size(), size_ - members.size()));
            for (const std::size_t index : front) {
                members.push_back(std::move(members_[index]));
                ranked.push_back(std::exchange(costs_[index], {}));
            }
        }
        members_ = std::move(members);
        costs_ = std::move(ranked);
    }

    /// The winner of a tournament of two.
    const ValueIndices& select()
    {
        return members_[std::min({random().below(members_.size()), random().below(members_.size())})];
    }

    std::uint64_t size_;
    std::optional<std::uint64_t> generations_;
    Crossover crossover_;
    double crossover_chance_;
    double mutation_chance_;
    std::vector<ValueIndices> members_;  ///< the fittest first
    CostTable costs_;
    std::uint64_t born_ = 0;
};

}  // namespace

const MakeStrategy make_nsga2 = make_method<Nsga2>;

}  // namespace hone::detail
