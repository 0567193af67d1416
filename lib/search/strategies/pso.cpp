#include <algorithm>

#include "search/strategies/methods.hpp"

namespace hone::detail {
namespace {

/// A particle swarm on the indices of values. Particles move in turn, on whatever results have arrived.
class ParticleSwarm final : public StepwiseStrategy {
public:
    ParticleSwarm(const StrategySetup& setup, StrategyOptions& options)
        : StepwiseStrategy(setup), size_(options.count("popsize").value_or(20)),
          rounds_(options.count("maxiter").value_or(190)),
          inertia_(options.number("w", {.most = 2}).value_or(0.5)),
          own_pull_(options.number("c1", {.most = 100}).value_or(2)),
          swarm_pull_(options.number("c2", {.most = 100}).value_or(1))
    {
        options.accept_constraint_aware();
    }

private:
    struct Particle {
        ValueIndices position;
        std::vector<double> velocity;
        Scored best;
    };

    std::optional<ValueIndices> propose() override
    {
        if (moves_ / size_ > rounds_) {
            particles_.clear();
            owners_.clear();
            best_.reset();
            moves_ = 0;
        }
        const std::size_t index = moves_++ % size_;
        const bool is_new = index >= particles_.size();
        std::optional<ValueIndices> config =
            is_new || !best_ ? random_unvisited() : unvisited_near(move(particles_[index]));
        if (!config)
            config = random_unvisited();
        if (!config)
            return std::nullopt;
        if (is_new)
            particles_.push_back({.velocity = std::vector<double>(config->size()), .best = {*config}});
        const std::size_t owner = is_new ? particles_.size() - 1 : index;
        particles_[owner].position = *config;
        owners_[*config] = owner;
        return config;
    }

    void learn(const ValueIndices& config, const std::vector<double>& costs) override
    {
        const Scored result{config, first_cost(costs)};
        if (const auto owner = owners_.extract(config);
            owner && result.cost < particles_[owner.mapped()].best.cost)
            particles_[owner.mapped()].best = result;
        if (!costs.empty() && (!best_ || result.cost < best_->cost))
            best_ = result;
    }

    ValueIndices move(Particle& particle)
    {
        ValueIndices next = particle.position;
        for (const std::size_t i : free_parameters()) {
            const double here = particle.position[i];
            const double own = own_pull_ * random().uniform() * (particle.best.config[i] - here);
            const double swarm = swarm_pull_ * random().uniform() * (best_->config[i] - here);
            const auto limit = static_cast<double>(space().parameters()[i].values.size());
            particle.velocity[i] = std::clamp(inertia_ * particle.velocity[i] + own + swarm, -limit, limit);
            // Rounding at random lets a small velocity move a parameter of few values.
            next[i] = nearest_index(i, here + particle.velocity[i] + random().uniform(-0.5, 0.5));
        }
        return next;
    }

    std::uint64_t size_;
    std::uint64_t rounds_;
    double inertia_;
    double own_pull_;
    double swarm_pull_;
    std::vector<Particle> particles_;
    std::unordered_map<ValueIndices, std::size_t, ValueIndicesHash>
        owners_;  ///< the particle of each one in flight
    std::optional<Scored> best_;
    std::uint64_t moves_ = 0;
};

}  // namespace

const MakeStrategy make_pso = make_method<ParticleSwarm>;

}  // namespace hone::detail
