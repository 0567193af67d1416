#include "space/group.hpp"

#include <algorithm>
#include <numeric>

namespace hone::detail {
namespace {

/// Chooses the order of one group's parameters.
class Arranger {
public:
    Arranger(const std::vector<Level>& levels, const ConstraintIds& ids, const Checker& checker)
        : levels_(levels), ids_(ids), checker_(checker)
    {
    }

    /// Starting from each end of a chain, and from a few other places, keeps the cheapest.
    [[nodiscard]] Group best(std::vector<std::size_t> members) const
    {
        std::vector<std::size_t> degree(levels_.size());
        for (const std::size_t id : ids_)
            for (const std::size_t parameter : reads(id))
                degree[parameter] += reads(id).size() - 1;
        std::stable_sort(members.begin(), members.end(),
                         [&](std::size_t left, std::size_t right) { return degree[left] < degree[right]; });
        constexpr std::size_t max_starts = 8;
        Group best = group_of(order_from(members[0]));
        for (std::size_t start = 1; start < std::min(members.size(), max_starts); ++start) {
            Group group = group_of(order_from(members[start]));
            if (group.max_steps() < best.max_steps())
                best = std::move(group);
        }
        return best;
    }

private:
    [[nodiscard]] const std::vector<std::size_t>& reads(std::size_t id) const
    {
        return checker_.constraint(id).parameters;
    }

    /// Completes next the begun constraint that has the fewest combinations left.
    [[nodiscard]] std::vector<std::size_t> order_from(std::size_t start) const
    {
        std::vector<std::size_t> order{start};
        std::vector<bool> is_placed(levels_.size());
        is_placed[start] = true;
        for (;;) {
            std::optional<std::size_t> next;
            double fewest = 0;
            for (const std::size_t id : ids_) {
                double combinations = 1;
                std::size_t placed = 0;
                std::optional<std::size_t> unplaced;
                for (const std::size_t parameter : reads(id)) {
                    if (is_placed[parameter]) {
                        ++placed;
                        continue;
                    }
                    combinations *= static_cast<double>(levels_[parameter].values.size());
                    unplaced = unplaced.value_or(parameter);
                }
                if (placed > 0 && unplaced && (!next || combinations < fewest)) {
                    next = unplaced;
                    fewest = combinations;
                }
            }
            if (!next)
                return order;
            order.push_back(*next);
            is_placed[*next] = true;
        }
    }

    [[nodiscard]] Group group_of(const std::vector<std::size_t>& order) const
    {
        Group group{.constraints = ids_};
        std::vector<std::size_t> depth_of(levels_.size());
        for (const std::size_t parameter : order) {
            depth_of[parameter] = group.levels.size();
            group.levels.push_back(levels_[parameter]);
        }
        std::vector<std::size_t> last_read(order.size());
        for (const std::size_t id : ids_) {
            if (reads(id).size() < 2)
                continue;
            std::size_t last = 0;
            for (const std::size_t parameter : reads(id))
                last = std::max(last, depth_of[parameter]);
            group.levels[last].checks.push_back(id);
            for (const std::size_t parameter : reads(id))
                last_read[depth_of[parameter]] = std::max(last_read[depth_of[parameter]], last);
        }
        for (std::size_t depth = 0; depth < order.size(); ++depth)
            for (std::size_t later = depth + 1; later <= last_read[depth]; ++later)
                group.levels[later].context.push_back(depth);
        return group;
    }

    const std::vector<Level>& levels_;  ///< by parameter
    const ConstraintIds& ids_;
    const Checker& checker_;
};

std::vector<Level> levels_by_parameter(const std::vector<Parameter>& parameters, const ConstraintIds& ids,
                                       Checker& checker)
{
    std::vector<ConstraintIds> own(parameters.size());
    for (const std::size_t id : ids)
        if (checker.constraint(id).parameters.size() == 1)
            own[checker.constraint(id).parameters[0]].push_back(id);
    std::vector<Level> levels(parameters.size());
    ValueIndices config(parameters.size());
    for (std::size_t parameter = 0; parameter < parameters.size(); ++parameter) {
        levels[parameter].parameter = parameter;
        for (std::uint32_t value = 0; value < parameters[parameter].values.size(); ++value) {
            config[parameter] = value;
            if (checker.passes(own[parameter], config))
                levels[parameter].values.push_back(value);
        }
    }
    return levels;
}

}  // namespace

double Group::max_steps() const
{
    double steps = 0;
    for (const Level& level : levels) {
        auto here = static_cast<double>(level.values.size());
        for (const std::size_t earlier : level.context)
            here *= static_cast<double>(levels[earlier].values.size());
        steps += here;
    }
    return steps;
}

std::vector<Group> find_groups(const std::vector<Parameter>& parameters, const ConstraintIds& ids,
                               Checker& checker)
{
    std::vector<std::size_t> leaders(parameters.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leader_of = [&](std::size_t parameter) {
        while (leaders[parameter] != parameter)
            parameter = leaders[parameter] = leaders[leaders[parameter]];
        return parameter;
    };
    for (const std::size_t id : ids) {
        for (const std::size_t parameter : checker.constraint(id).parameters) {
            const std::size_t one = leader_of(parameter);
            const std::size_t other = leader_of(checker.constraint(id).parameters[0]);
            leaders[std::max(one, other)] = std::min(one, other);
        }
    }

    std::vector<std::vector<std::size_t>> members(parameters.size());
    for (std::size_t parameter = 0; parameter < parameters.size(); ++parameter)
        members[leader_of(parameter)].push_back(parameter);
    std::vector<ConstraintIds> constraints(parameters.size());
    for (const std::size_t id : ids)
        if (!checker.constraint(id).parameters.empty())
            constraints[leader_of(checker.constraint(id).parameters[0])].push_back(id);

    const std::vector<Level> levels = levels_by_parameter(parameters, ids, checker);
    std::vector<Group> groups;
    for (std::size_t leader = 0; leader < parameters.size(); ++leader)
        if (!members[leader].empty())
            groups.push_back(Arranger(levels, constraints[leader], checker).best(members[leader]));
    return groups;
}

}  // namespace hone::detail
