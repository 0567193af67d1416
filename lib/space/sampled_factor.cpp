// A group too tangled to count. A population of partial choices is extended a level at a time and thinned at
// random to a fixed size (Rubinstein's stochastic enumeration). The product of the growth rates is an
// unbiased count, and rare points are reached because each level's constraints are met on their own.

#include <algorithm>
#include <stdexcept>

#include "space/factor.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_population = 20'000;
constexpr std::size_t min_population = 200;
constexpr std::size_t estimate_steps = 2'000'000;
/// Above this share of valid points, drawing until one is valid is quick, and exactly uniform.
constexpr double min_density_to_reject = 1.0 / 300;
constexpr int max_rejections = 10'000;
constexpr std::size_t moves_per_level = 40;
constexpr std::size_t completion_steps = 20'000;

std::uint32_t any_value(const Level& level, Random& random)
{
    return level.values[random.below(level.values.size())];
}

class SampledFactor final : public Factor {
public:
    SampledFactor(Group group, const std::vector<Constraint>& constraints, double count,
                  std::vector<ValueIndices> seeds)
        : Factor(std::move(group)), constraints_(constraints), count_(count), density_(count),
          seeds_(std::move(seeds))
    {
        for (const Level& level : this->group().levels)
            density_ /= static_cast<double>(level.values.size());
    }

    [[nodiscard]] bool is_exact() const override { return false; }
    [[nodiscard]] double count() const override { return count_; }

    void sample(ValueIndices& config, Random& random) const override
    {
        for (int tries = 0; density_ > min_density_to_reject && tries < max_rejections; ++tries) {
            for (const Level& level : group().levels)
                config[level.parameter] = any_value(level, random);
            if (holds(config))
                return;
        }
        const ValueIndices& seed = seeds_[random.below(seeds_.size())];
        for (const Level& level : group().levels)
            config[level.parameter] = seed[level.parameter];
        for (std::size_t move = 0; move < moves_per_level * group().levels.size(); ++move)
            wander(config, random);
    }

    [[nodiscard]] bool complete(ValueIndices& config, std::size_t first_free) const override
    {
        std::size_t steps_left = completion_steps;
        return holds(config) || search(0, config, first_free, steps_left);
    }

    void for_each(ValueIndices& /*config*/, const std::function<void()>& /*visit*/) const override
    {
        throw std::logic_error("a sampled group cannot be listed");
    }

private:
    [[nodiscard]] bool holds(const ValueIndices& config) const
    {
        return first_broken(constraints_, group().constraints, config) == nullptr;
    }

    /// A symmetric move, so that the walk tends to the uniform distribution. Changing two values at once gets
    /// along an equality.
    void wander(ValueIndices& config, Random& random) const
    {
        const std::vector<Level>& levels = group().levels;
        const Level& one = levels[random.below(levels.size())];
        const Level& other = random.chance(0.5) ? one : levels[random.below(levels.size())];
        const std::pair before(config[one.parameter], config[other.parameter]);
        config[one.parameter] = any_value(one, random);
        config[other.parameter] = any_value(other, random);
        if (!holds(config)) {
            config[one.parameter] = before.first;
            config[other.parameter] = before.second;
        }
    }

    [[nodiscard]] bool may_pass(const Level& level, const ValueIndices& config) const
    {
        try {
            return first_broken(constraints_, level.checks, config) == nullptr;
        } catch (const InputError&) {
            return true;  // a constraint of a later level may be its guard
        }
    }

    bool search(std::size_t depth, ValueIndices& config, std::size_t first_free,
                std::size_t& steps_left) const
    {
        if (depth == group().levels.size())
            return holds(config);
        const Level& level = group().levels[depth];
        if (level.parameter < first_free) {
            return std::binary_search(level.values.begin(), level.values.end(), config[level.parameter]) &&
                   may_pass(level, config) && search(depth + 1, config, first_free, steps_left);
        }
        for (const std::uint32_t value : level.values) {
            if (steps_left == 0)
                break;
            --steps_left;
            config[level.parameter] = value;
            if (may_pass(level, config) && search(depth + 1, config, first_free, steps_left))
                return true;
        }
        return false;
    }

    const std::vector<Constraint>& constraints_;
    double count_;
    double density_;
    std::vector<ValueIndices> seeds_;
};

/// Replaces `population` with a uniform sample of its valid extensions, and returns how many there were.
std::size_t extend(std::vector<ValueIndices>& population, const Level& level, Checker& checker,
                   std::size_t limit, Random& random)
{
    std::vector<ValueIndices> kept;
    std::size_t found = 0;
    for (ValueIndices& config : population) {
        for (const std::uint32_t value : level.values) {
            config[level.parameter] = value;
            if (!checker.passes(level.checks, config))
                continue;
            if (++found <= limit)
                kept.push_back(config);
            else if (const std::size_t place = random.below(found); place < limit)
                kept[place] = config;
        }
    }
    population = std::move(kept);
    return found;
}

}  // namespace

Estimate estimate(const Group& group, Checker& checker, const std::vector<Constraint>& constraints,
                  ValueIndices config)
{
    std::size_t values = 1;
    for (const Level& level : group.levels)
        values += level.values.size();
    const std::size_t limit = std::clamp(estimate_steps / values, min_population, max_population);

    Estimate result;
    Random random(1);
    std::vector<ValueIndices> population{std::move(config)};
    double count = 1;
    for (; result.last_level < group.levels.size(); ++result.last_level) {
        const Level& level = group.levels[result.last_level];
        result.steps_to_list += count * static_cast<double>(level.values.size());
        const auto before = static_cast<double>(population.size());
        count *= static_cast<double>(extend(population, level, checker, limit, random)) / before;
        if (population.empty())
            return result;
    }
    for (const ValueIndices& member : population)
        checker.confirm(group.constraints, member);
    result.factor = std::make_unique<SampledFactor>(group, constraints, count, std::move(population));
    return result;
}

}  // namespace hone::detail
