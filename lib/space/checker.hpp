#pragma once

#include <cstdint>
#include <vector>

#include "base/stopwatch.hpp"
#include "space/space.hpp"

namespace hone::detail {

/// Indices into a space's constraints.
using ConstraintIds = std::vector<std::size_t>;

/// Evaluates constraints while a space is built, remembering their answers.
///
/// One constraint may guard another, as `k < len(sizes)` guards `sizes[k] > 4`, and they are not checked in
/// the order written. So one that throws passes for the time being, and `confirm` throws its error once
/// nothing else has excluded the configuration.
class Checker {
public:
    Checker(const std::vector<Parameter>& parameters, const std::vector<Constraint>& constraints);

    [[nodiscard]] bool passes(const ConstraintIds& ids, const ValueIndices& config);
    void confirm(const ConstraintIds& ids, const ValueIndices& config) const;

    [[nodiscard]] const Constraint& constraint(std::size_t id) const { return constraints_[id]; }

private:
    enum class Answer : std::uint8_t { unknown, yes, no };

    [[nodiscard]] bool evaluate(std::size_t id, const ValueIndices& config);

    const std::vector<Constraint>& constraints_;
    std::vector<std::size_t> sizes_;
    std::vector<std::vector<Answer>> tables_;  ///< empty where one would be too large
    std::vector<bool> has_thrown_;
    std::uint64_t evaluations_ = 0;
    Stopwatch stopwatch_;
};

/// The first of the constraints that is false, or null. An error is thrown only if none is false.
[[nodiscard]] const Constraint* first_broken(const std::vector<Constraint>& constraints,
                                             const ConstraintIds& ids, const ValueIndices& config);

}  // namespace hone::detail
