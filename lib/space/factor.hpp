#pragma once

#include <functional>
#include <memory>

#include "space/group.hpp"

namespace hone::detail {

/// The valid choices for one group. Its functions read and write only that group's part of a configuration.
class Factor {
public:
    explicit Factor(Group group) : group_(std::move(group)) {}
    virtual ~Factor() = default;

    [[nodiscard]] const Group& group() const { return group_; }

    [[nodiscard]] virtual bool is_exact() const = 0;
    [[nodiscard]] virtual double count() const = 0;
    virtual void sample(ValueIndices& config, Random& random) const = 0;

    /// Makes `config` valid, if it can, by changing only parameters from `first_free` on. It may leave those
    /// changed when it cannot.
    [[nodiscard]] virtual bool complete(ValueIndices& config, std::size_t first_free) const = 0;

    /// Calls `visit` with each choice in `config`. Offered only if it is exact.
    virtual void for_each(ValueIndices& config, const std::function<void()>& visit) const = 0;

private:
    Group group_;
};

/// Counts a group exactly, or gives null if that takes more than `steps_left`, which it reduces.
[[nodiscard]] std::unique_ptr<Factor> count_exactly(const Group& group, Checker& checker, ValueIndices config,
                                                    double& steps_left);

struct Estimate {
    std::unique_ptr<Factor> factor;  ///< null if no valid choice was found
    double steps_to_list = 0;
    std::size_t last_level = 0;  ///< where the search ended
};

/// Estimates a group's count without bias. `constraints` must outlive the factor.
[[nodiscard]] Estimate estimate(const Group& group, Checker& checker,
                                const std::vector<Constraint>& constraints, ValueIndices config);

/// The most configurations that a space lists.
constexpr double max_listed = 10'000'000;

using Factors = std::vector<std::unique_ptr<Factor>>;

/// Splits a space into independent factors, each counted exactly if a fixed amount of work allows.
/// Throws InputError, naming a constraint, if no valid configuration is found. `constraints` must outlive
/// the factors.
[[nodiscard]] Factors factorize(const std::vector<Parameter>& parameters,
                                const std::vector<Constraint>& constraints);

}  // namespace hone::detail
