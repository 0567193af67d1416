#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/by_value.hpp"
#include "campaign/fill.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// An entry of `arguments`.
struct ArgumentDefinition {
    Argument base;  ///< what no configuration changes
    Location location;
    TypeExpression type;
    ExpressionList shape;
    ByValue value;
    std::optional<Fill> fill;
    std::set<std::string> variables;  ///< those that its type, shape and value read

    [[nodiscard]] const std::string& name() const { return base.name; }
    [[nodiscard]] bool is_input() const
    {
        return base.has_memory() && (base.role == Role::input || base.role == Role::inout);
    }
    [[nodiscard]] bool is_output() const
    {
        return base.has_memory() && (base.role == Role::output || base.role == Role::inout);
    }
    [[nodiscard]] bool has_type() const { return base.kind != ArgumentKind::sampler && !base.is_struct; }

    /// `as` stands in for its own type.
    [[nodiscard]] Argument resolve(const Configuration& values, std::optional<DataType> as = {}) const;

    /// A type that holds whatever the parameters can make of this one.
    [[nodiscard]] DataType widest_type(const std::vector<Parameter>& parameters) const;

    /// Leaves out an input's fill.
    [[nodiscard]] std::string canonical() const;
};

struct ArgumentTable {
    std::vector<ArgumentDefinition> all;
    /// For expressions of elements: the campaign's names, `i`, the inputs and the numbers passed by value.
    Scope element_scope;
    /// The variables that the shapes of buffers and images read.
    std::vector<std::string> size_variables;

    [[nodiscard]] std::vector<std::string> names() const { return vector_of(all, &ArgumentDefinition::name); }
    /// Fails, suggesting the nearest, if `name` is no argument's.
    [[nodiscard]] std::size_t index_of(const Text& name) const;
    /// Without `args`, every argument is passed, in order.
    [[nodiscard]] std::vector<std::size_t> read_args(const spec::Function& function) const;
};

/// The fill of an input that `replaced` names is not read.
[[nodiscard]] ArgumentTable read_arguments(const CampaignSpec& campaign, Context& context,
                                           const Named<Array>& replaced);

}  // namespace hone::detail
