#pragma once

#include <functional>

#include "plan/size_point.hpp"
#include "search/tuner/tuner.hpp"

namespace hone::detail {

/// What the sizes of one run have learnt so far. A few of them, spread over all, are searched in full. Each
/// of the rest tries the configurations that did well at the sizes before it, and then climbs from the best
/// of those.
class SharedSizes {
public:
    explicit SharedSizes(const std::vector<Variables>& sizes);

    /// False if there are too few sizes of its kind, or too few configurations, for sharing to save much.
    [[nodiscard]] bool is_shared(std::size_t size, const Space& space) const;

    /// Whether it is one of those that are searched in full for the others' sake, and so must be tuned before
    /// them.
    [[nodiscard]] bool leads(std::size_t size) const { return parts_[size] == Part::leads; }

    /// Null if this size is to be searched in full. `full` makes that search, for when no shortlisted
    /// configuration is good.
    [[nodiscard]] std::unique_ptr<Strategy>
    shortlist_for(std::size_t size, const Space& space,
                  std::function<std::unique_ptr<Strategy>()> full) const;

    void learn(std::size_t size, const Space& space, const std::vector<Trial>& trials);

private:
    enum class Part : std::uint8_t { alone, leads, follows };

    struct Learnt {
        std::size_t size = 0;
        std::vector<std::pair<Configuration, double>> losses;  ///< the least first
    };

    std::vector<SizePoint> points_;
    std::vector<Part> parts_;
    std::vector<Learnt> learnt_;
};

}  // namespace hone::detail
