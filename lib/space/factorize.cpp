#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "space/factor.hpp"

namespace hone::detail {
namespace {

/// A step tries one value of one parameter. A space shares the long budget between its groups.
constexpr double short_steps = 1e6;
constexpr double long_steps = 5e7;

class Factorizer {
public:
    Factorizer(const std::vector<Parameter>& parameters, const std::vector<Constraint>& constraints)
        : parameters_(parameters), constraints_(constraints), checker_(parameters, constraints),
          blank_(parameters.size())
    {
    }

    [[nodiscard]] Factors run()
    {
        ConstraintIds ids(constraints_.size());
        std::iota(ids.begin(), ids.end(), 0);
        for (const Constraint& constraint : constraints_)
            if (constraint.parameters.empty() && !constraint.holds(blank_))
                fail_empty(constraint, "is never true");
        Factors factors;
        for (const Group& group : find_groups(parameters_, ids, checker_)) {
            factors.push_back(solve(group));
            if (factors.back()->count() == 0)
                blame(group.constraints);
        }
        return factors;
    }

private:
    [[nodiscard]] std::unique_ptr<Factor> solve(const Group& group)
    {
        const bool is_affordable = group.max_steps() <= steps_left_;
        double trial_steps = short_steps;
        if (auto factor = count_exactly(group, checker_, blank_, is_affordable ? steps_left_ : trial_steps))
            return factor;

        // The bound ignores pruning, which the estimate measures.
        Estimate guess = estimate(group, checker_, constraints_, blank_);
        const bool is_worth_listing = !guess.factor || (guess.steps_to_list < 1.2 * steps_left_ &&
                                                        guess.factor->count() < 1.2 * max_listed);
        if (is_worth_listing && !is_affordable)
            if (auto factor = count_exactly(group, checker_, blank_, steps_left_))
                return factor;
        if (guess.factor)
            return std::move(guess.factor);

        const ConstraintIds& checks = group.levels[guess.last_level].checks;
        const Constraint& suspect = constraints_[checks.empty() ? group.constraints.back() : checks.back()];
        throw NothingFits(
            suspect.location,
            fmt::format(
                "no valid configuration was found, and the space is too large to try them all: few or "
                "none meet the constraint '{}'; loosen it, or add constraints on fewer parameters",
                suspect.text));
    }

    [[nodiscard]] bool is_surely_empty(const ConstraintIds& ids)
    {
        double steps = 4 * short_steps;
        try {
            for (const Group& group : find_groups(parameters_, ids, checker_)) {
                const auto factor = count_exactly(group, checker_, blank_, steps);
                if (factor && factor->count() == 0)
                    return true;
            }
        } catch (const InputError&) {
            return false;  // it reached a configuration that only a constraint outside `ids` excludes
        }
        return false;
    }

    /// Names the first constraint after which nothing is left.
    [[noreturn]] void blame(const ConstraintIds& ids)
    {
        const auto culprit = std::partition_point(ids.begin(), ids.end() - 1, [&](const std::size_t& id) {
            return !is_surely_empty(ConstraintIds(ids.data(), &id + 1));
        });
        fail_empty(constraints_[*culprit], is_surely_empty({*culprit})
                                               ? "is never true"
                                               : "excludes all that the constraints before it leave");
    }

    [[noreturn]] static void fail_empty(const Constraint& constraint, std::string_view reason)
    {
        throw NothingFits(constraint.location,
                          fmt::format("the space is empty: the constraint '{}' {}", constraint.text, reason));
    }

    const std::vector<Parameter>& parameters_;
    const std::vector<Constraint>& constraints_;
    Checker checker_;
    ValueIndices blank_;
    double steps_left_ = long_steps;
};

}  // namespace

Factors factorize(const std::vector<Parameter>& parameters, const std::vector<Constraint>& constraints)
{
    return Factorizer(parameters, constraints).run();
}

}  // namespace hone::detail
