#include "search/strategies/crossover.hpp"

#include <algorithm>

namespace hone::detail {

std::optional<Crossover> read_crossover(StrategyOptions& options)
{
    const std::vector<std::string> names{"single_point", "two_point", "uniform", "disruptive_uniform"};
    const auto name = options.choice("method", names);
    if (!name)
        return std::nullopt;
    return static_cast<Crossover>(std::ranges::find(names, *name) - names.begin());
}

ValueIndices cross(const ValueIndices& mother, const ValueIndices& father, std::span<const std::size_t> genes,
                   Crossover kind, Random& random)
{
    std::vector<std::size_t> chosen(genes.begin(), genes.end());  // for the father to give
    if (kind == Crossover::uniform) {
        std::erase_if(chosen, [&](std::size_t) { return random.chance(0.5); });
    } else if (kind == Crossover::disruptive_uniform) {
        std::erase_if(chosen, [&](std::size_t gene) { return mother[gene] == father[gene]; });
        random.shuffle(chosen);
        chosen.resize(chosen.size() / 2);
    } else if (genes.size() > 1) {
        const std::size_t first = 1 + random.below(genes.size() - 1);
        if (kind == Crossover::two_point)
            chosen.resize(first + 1 + random.below(genes.size() - first));
        chosen.erase(chosen.begin(), chosen.begin() + first);
    }
    ValueIndices child = mother;
    for (const std::size_t gene : chosen)
        child[gene] = father[gene];
    return child;
}

}  // namespace hone::detail
