// Getting from one configuration to valid ones near it.

#include <algorithm>
#include <numeric>

#include "space/space.hpp"

namespace hone::detail {
namespace {

/// How many places along its list a value moves in a repair by one change.
constexpr int max_repair_reach = 16;
constexpr std::size_t max_parameters_to_pair = 24;
constexpr int repair_starts = 4;

class Repair {
public:
    Repair(const Space& space, const ValueIndices& target, Random& random)
        : space_(space), target_(target), random_(random), order_(target.size())
    {
        std::iota(order_.begin(), order_.end(), 0);
        random.shuffle(order_);
        direction_ = random.chance(0.5) ? 1 : -1;
    }

    /// Tries the smallest changes first.
    [[nodiscard]] ValueIndices run()
    {
        ValueIndices config = target_;
        if (change_one(config, 1, 0) || change_one(config, 2, 0) || change_two(config))
            return config;
        for (int reach = 3; reach <= max_repair_reach; ++reach)
            if (change_one(config, reach, 0))
                return config;

        ValueIndices best = approach(space_.sample(random_));
        for (int start = 1; start < repair_starts; ++start) {
            config = approach(space_.sample(random_));
            if (distance(config) < distance(best))
                best = config;
        }
        return best;
    }

private:
    /// Calls `accept` with one value moved up, then down, and leaves it moved if that returns true.
    template <class Accept>
    bool shift(ValueIndices& config, std::size_t parameter, int reach, const Accept& accept) const
    {
        const std::uint32_t before = config[parameter];
        for (const int step : {reach * direction_, -reach * direction_}) {
            config[parameter] = before + step;  // wraps around below 0
            if (config[parameter] < space_.parameters()[parameter].values.size() && accept())
                return true;
        }
        config[parameter] = before;
        return false;
    }

    bool change_one(ValueIndices& config, int reach, std::size_t first) const
    {
        for (std::size_t place = first; place < order_.size(); ++place)
            if (shift(config, order_[place], reach, [&] { return space_.is_valid(config); }))
                return true;
        return false;
    }

    bool change_two(ValueIndices& config) const
    {
        for (std::size_t place = 0; order_.size() <= max_parameters_to_pair && place < order_.size(); ++place)
            if (shift(config, order_[place], 1, [&] { return change_one(config, 1, place + 1); }))
                return true;
        return false;
    }

    /// Brings a valid configuration as near to the target as it can while it stays valid.
    [[nodiscard]] ValueIndices approach(ValueIndices config) const
    {
        for (const std::vector<std::size_t>& group : space_.groups()) {
            ValueIndices trial = config;
            for (const std::size_t parameter : group)
                trial[parameter] = target_[parameter];
            if (space_.is_valid(trial))
                config = std::move(trial);
        }
        constexpr int max_rounds = 8;
        bool has_moved = true;
        for (int round = 0; has_moved && round < max_rounds; ++round) {
            has_moved = false;
            for (const std::size_t parameter : order_)
                has_moved |= pull(config, parameter);
        }
        return config;
    }

    bool pull(ValueIndices& config, std::size_t parameter) const
    {
        const std::int64_t before = config[parameter];
        const std::int64_t gap = before - target_[parameter];
        const std::int64_t tries = std::min<std::int64_t>(std::abs(gap), max_repair_reach);
        for (std::int64_t tried = 0; tried < tries; ++tried) {
            config[parameter] = static_cast<std::uint32_t>(target_[parameter] + gap * tried / tries);
            if (space_.is_valid(config))
                return true;
        }
        config[parameter] = static_cast<std::uint32_t>(before);
        return false;
    }

    [[nodiscard]] std::int64_t distance(const ValueIndices& config) const
    {
        std::int64_t sum = 0;
        for (std::size_t parameter = 0; parameter < config.size(); ++parameter)
            sum += std::abs(std::int64_t{config[parameter]} - target_[parameter]);
        return sum;
    }

    const Space& space_;
    const ValueIndices& target_;
    Random& random_;
    std::vector<std::size_t> order_;
    int direction_ = 1;
};

}  // namespace

std::vector<ValueIndices> Space::neighbours(const ValueIndices& config, Neighbourhood kind) const
{
    std::vector<ValueIndices> found;
    ValueIndices trial = config;
    for (std::size_t parameter = 0; parameter < config.size(); ++parameter) {
        const std::size_t size = parameters()[parameter].values.size();
        for (const int step : {-1, 1}) {
            // An index wraps around below 0, which ends the loop too.
            for (trial[parameter] = config[parameter] + step; trial[parameter] < size;
                 trial[parameter] += step) {
                if (!is_valid(trial))
                    continue;
                found.push_back(trial);
                if (kind == Neighbourhood::adjacent)
                    break;
            }
        }
        trial[parameter] = config[parameter];
    }
    return found;
}

ValueIndices Space::repair(const ValueIndices& config, Random& random) const
{
    if (is_valid(config))
        return config;
    ValueIndices target = config;
    target.resize(parameters().size());
    for (std::size_t parameter = 0; parameter < target.size(); ++parameter) {
        const auto last = static_cast<std::uint32_t>(parameters()[parameter].values.size() - 1);
        target[parameter] = std::min(target[parameter], last);
    }
    return is_valid(target) ? target : Repair(*this, target, random).run();
}

}  // namespace hone::detail
