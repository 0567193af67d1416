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
    /// The sizes, in the order that they will be tuned.
    explicit SharedSizes(const std::vector<Variables>& sizes);

    /// Null if this size is to be searched in full. `full` makes that search, for when no shortlisted
    /// configuration is good.
    [[nodiscard]] std::unique_ptr<Strategy>
    shortlist_for(std::size_t size, const Space& space,
                  std::function<std::unique_ptr<Strategy>()> full) const;

    void learn(std::size_t size, const Space& space, const std::vector<Trial>& trials);

private:
    struct Learnt {
        std::size_t size = 0;
        std::vector<std::pair<Configuration, double>> losses;  ///< the least first
    };

    std::vector<SizePoint> points_;
    std::vector<bool> is_searched_in_full_;
    std::vector<Learnt> learnt_;
};

}  // namespace hone::detail
