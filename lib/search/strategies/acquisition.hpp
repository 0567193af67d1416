#pragma once

#include <cstddef>
#include <vector>

namespace hone::detail {

/// The mean of max(x, 0) for a normal x.
[[nodiscard]] double expected_gain(double mean, double deviation);

/// A way to choose among predictions of a standardised cost.
enum class Criterion { ei, poi, lcb, lcb_srinivas };

struct CriterionContext {
    double best_cost = 0;
    double exploration = 1;  ///< above 0
    std::size_t evaluations = 1;
    std::size_t parameters = 1;
};

/// Higher is better.
[[nodiscard]] double worth_by(Criterion criterion, double mean_cost, double deviation,
                              const CriterionContext& context);

/// Criteria that take turns, and the record that retires the weaker ones.
class Portfolio {
public:
    enum class Rule {
        keep_all,
        drop_colliding,  ///< of those that keep naming the same configuration, the best stays
        drop_lagging,    ///< one that stays well behind retires, and one that stays well ahead rules alone
    };

    Portfolio(const std::vector<Criterion>& criteria, Rule rule);

    [[nodiscard]] Rule rule() const { return rule_; }
    /// Never empty.
    [[nodiscard]] std::vector<Criterion> active() const;

    /// What a nominee of this criterion turned out to cost.
    void credit(Criterion criterion, double cost);

    /// `nominees` tells the active criteria's nominees apart: equal numbers are the same configuration.
    void end_round(const std::vector<std::size_t>& nominees);

private:
    struct Member {
        Criterion criterion;
        double weighted_costs = 0;
        double weights = 0;
        int behind = 0;  ///< rounds running
        int ahead = 0;

        /// The discounted mean.
        [[nodiscard]] double cost() const;
    };

    void drop_colliding(const std::vector<std::size_t>& nominees);
    void drop_lagging();

    Rule rule_;
    std::vector<Member> members_;
    int collisions_[4][4] = {};  ///< rounds running, by pair of criteria
};

}  // namespace hone::detail
