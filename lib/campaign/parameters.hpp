#pragma once

#include <cstdint>
#include <vector>

#include "campaign/context.hpp"
#include "space/space.hpp"

namespace hone::detail {

/// A value that the user chose for one parameter.
struct Pin {
    std::size_t parameter = 0;
    std::uint32_t value = 0;
    Location location;
};

/// A campaign's `parameters`, `derived` and `constraints`.
struct SpaceDefinition {
    std::vector<Parameter> parameters;
    std::vector<Expression> constraints;
    std::vector<spec::Placed<Rule>> rules;
    std::vector<Pin> defaults;

    /// The rules, then the expressions, over `all`: these parameters, or those of a routine that they narrow.
    [[nodiscard]] std::vector<Constraint> compile(const std::vector<Parameter>& all) const;
    [[nodiscard]] Space build() const;

    /// The valid configuration nearest to `start` that has the pinned values, the same at every call.
    /// Fails, calling the pins `what`, if there is none.
    [[nodiscard]] ValueIndices complete(const Space& space, ValueIndices start, const std::vector<Pin>& pins,
                                        std::string_view what) const;
};

/// Puts parameters and derived values in scope. Without a device, values that depend on one are left empty.
[[nodiscard]] SpaceDefinition read_space(const CampaignSpec& campaign, Context& context);

/// Finds `node` among the values of one of the context's parameters.
[[nodiscard]] Pin read_pin(const Term& node, std::size_t parameter, Context& context);

}  // namespace hone::detail
