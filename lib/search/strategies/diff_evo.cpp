#include <algorithm>

#include "search/strategies/methods.hpp"

namespace hone::detail {
namespace {

std::vector<std::string> evolution_methods()
{
    std::vector<std::string> names;
    for (const char* mutation : {"best1", "rand1", "best2", "rand2", "currenttobest1", "randtobest1"})
        for (const char* crossover : {"bin", "exp"})
            names.push_back(std::string(mutation) + crossover);
    return names;
}

/// Differential evolution on the indices of values. A trial replaces its member as soon as it proves better.
class DiffEvo final : public StepwiseStrategy {
public:
    DiffEvo(const StrategySetup& setup, StrategyOptions& options)
        : StepwiseStrategy(setup), size_(options.count("popsize", 2).value_or(16)),
          generations_(options.count("maxiter")), weight_(options.number("F", {.most = 2}).value_or(0.7)),
          crossover_rate_(options.number("CR", {}).value_or(0.6)),
          method_(options.choice("method", evolution_methods()).value_or("best1bin"))
    {
        if (options.flag("popsize_times_dimensions").value_or(false))
            size_ = std::min<std::uint64_t>(size_, UINT32_MAX) *
                    std::max<std::size_t>(free_parameters().size(), 1);
        options.accept_constraint_aware();
    }

private:
    std::optional<ValueIndices> propose() override
    {
        if (generations_ && born_ / size_ > *generations_) {
            population_.clear();
            challenged_.clear();
            born_ = 0;
        }
        if ((++born_ <= size_ && population_.size() < size_) || population_.size() < 2)
            return random_unvisited();
        const std::size_t member = born_ % population_.size();
        std::optional<ValueIndices> trial = unvisited_near(make_trial(population_[member].config));
        if (trial)
            challenged_[*trial] = member;
        return trial;
    }

    void learn(const ValueIndices& config, const std::vector<double>& costs) override
    {
        const Scored result{config, first_cost(costs)};
        const auto challenge = challenged_.extract(config);
        if (!challenge && population_.size() < size_) {
            population_.push_back(result);
            return;
        }
        Scored& rival = challenge ? population_[challenge.mapped()]
                                  : *std::ranges::max_element(population_, {}, &Scored::cost);
        if (result.cost <= rival.cost)
            rival = result;
    }

    ValueIndices make_trial(const ValueIndices& member)
    {
        const std::vector<double> mutant = make_mutant(member);
        const std::vector<std::size_t>& genes = free_parameters();
        const std::size_t start = random().below(genes.size());
        ValueIndices trial = member;
        for (std::size_t step = 0; step < genes.size(); ++step) {
            const std::size_t gene = genes[(start + step) % genes.size()];
            if (step == 0 || random().chance(crossover_rate_))
                trial[gene] = nearest_index(gene, mutant[gene]);
            else if (method_.ends_with("exp"))
                break;
        }
        return trial;
    }

    std::vector<double> make_mutant(const ValueIndices& member)
    {
        const ValueIndices& best = std::ranges::min_element(population_, {}, &Scored::cost)->config;
        const ValueIndices& base = method_.starts_with("best") ? best
                                   : method_.starts_with("rand")
                                       ? population_[random().below(population_.size())].config
                                       : member;
        std::vector<double> mutant(base.begin(), base.end());
        const auto add_difference = [&](const ValueIndices& to, const ValueIndices& from) {
            for (std::size_t i = 0; i < mutant.size(); ++i)
                mutant[i] += weight_ * (static_cast<double>(to[i]) - from[i]);
        };
        if (method_.find("tobest") != std::string::npos)
            add_difference(best, base);
        for (int pairs = method_.find('2') == std::string::npos ? 1 : 2; pairs > 0; --pairs) {
            const std::size_t count = population_.size();
            const std::size_t one = random().below(count);
            add_difference(population_[one].config,
                           population_[(one + 1 + random().below(count - 1)) % count].config);
        }
        return mutant;
    }

    std::uint64_t size_;
    std::optional<std::uint64_t> generations_;
    double weight_;
    double crossover_rate_;
    std::string method_;
    std::vector<Scored> population_;
    std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash>
        challenged_;  ///< the member of each trial in flight
    std::uint64_t born_ = 0;
};

}  // namespace

const MakeStrategy make_diff_evo = make_method<DiffEvo>;

}  // namespace hone::detail
