#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hone/device.hpp"
#include "hone/space_size.hpp"
#include "plan/identity.hpp"
#include "plan/outcome.hpp"
#include "plan/plan.hpp"
#include "plan/workload.hpp"
#include "space/space.hpp"

namespace hone::detail {

/// What a problem is, without the means to run it.
struct ProblemInfo {
    std::string name;
    Variables variables;
    Device device;
    /// A digest of each thing that a result depends on, besides its configuration, device and driver:
    /// "source", "options", "arguments", "inputs", "geometry", "verification", "measurement". A stored result
    /// applies only if all are equal. Parameter values, constraints, metrics, objectives and budgets are not
    /// among them.
    Named<std::string> identity;
    std::vector<std::string> metric_names;
    std::vector<Objective> objectives{Objective{}};
    /// A digest of the identity without the seed and the way of measuring. Problems that share it differ only
    /// in their random inputs.
    std::string family;
    SpaceSize space;  ///< as the store has it; zeros if it does not
};

/// One kernel at one size on one device. Its functions may be called from several threads.
class Problem {
public:
    virtual ~Problem() = default;

    [[nodiscard]] virtual const ProblemInfo& info() const = 0;
    [[nodiscard]] virtual const Space& space() const = 0;

    /// The valid configuration that the winner's gain is measured against.
    [[nodiscard]] virtual ValueIndices default_config() const = 0;

    /// Throws InputError if this configuration gives no plan, as with a size of zero.
    [[nodiscard]] virtual Plan plan(const ValueIndices& config) const = 0;

    /// Random inputs follow the seed.
    [[nodiscard]] virtual Workload workload(std::uint64_t seed) const = 0;

    /// Leaves out a metric that cannot be computed, as when an observed value is missing.
    [[nodiscard]] virtual Metrics metrics(const ValueIndices& config, double time_ms,
                                          const Metrics& observed) const = 0;

    /// The configuration whose output is the reference, if one's is.
    [[nodiscard]] virtual std::optional<Configuration> reference_config() const { return std::nullopt; }

    /// Whether the reference is a program's function, which can change without changing the identity.
    [[nodiscard]] virtual bool has_opaque_reference() const { return false; }

    /// The identity that the first release gave this problem. It can cost a call of that function.
    [[nodiscard]] virtual Named<std::string> former_identity() const { return info().identity; }

    /// The same problem at the other sizes where a finalist must be right. They live as long as this one.
    [[nodiscard]] virtual std::vector<const Problem*> other_sizes() const { return {}; }

    /// The outputs that nothing judges.
    [[nodiscard]] virtual std::vector<std::string> unchecked_outputs() const { return {}; }

    /// What is allowed, but may not be what the user meant.
    [[nodiscard]] virtual std::vector<std::string> notices() const { return {}; }
};

[[nodiscard]] inline SpaceSize size_of(const Space& space)
{
    double total = 1;
    for (const Parameter& parameter : space.parameters())
        total *= static_cast<double>(parameter.values.size());
    return {space.count(), total, !space.is_listed()};
}

}  // namespace hone::detail
