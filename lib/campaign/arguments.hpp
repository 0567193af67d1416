#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/by_value.hpp"
#include "campaign/fill.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// An entry of `arguments`, or what a step writes in place of one.
struct ArgumentDefinition {
    Argument base;  ///< what no configuration changes
    Location location;
    TypeExpression type;
    ExpressionList shape;
    ByValue value;
    std::optional<Fill> fill;
    std::set<std::string> variables;  ///< those that its type, shape and value read
    bool is_in_place = false;
    bool is_ignored = false;  ///< an output that nothing judges
    /// For an input that depends on a parameter, itself or through one that its fill reads: that parameter,
    /// and what its fill was read against.
    std::string parameter;
    std::shared_ptr<const ElementScope> fill_scope;

    [[nodiscard]] const std::string& name() const { return base.name; }
    [[nodiscard]] bool is_input() const
    {
        return base.has_memory() && (base.role == Role::input || base.role == Role::inout);
    }
    [[nodiscard]] bool is_output() const { return base.is_result(); }
    [[nodiscard]] bool has_type() const
    {
        return base.kind != ArgumentKind::sampler && base.kind != ArgumentKind::null && !base.is_struct;
    }
    [[nodiscard]] bool has_fixed_shape() const
    {
        return std::ranges::all_of(shape.items, &Expression::is_constant);
    }

    /// `as` stands in for its own type.
    [[nodiscard]] Argument resolve(const Configuration& values, std::optional<DataType> as = {}) const;

    /// A type that holds whatever the parameters can make of this one.
    [[nodiscard]] DataType widest_type(const std::vector<Parameter>& parameters) const;

    /// Leaves out an input's fill.
    [[nodiscard]] std::string canonical() const;
};

struct ArgumentTable {
    std::vector<ArgumentDefinition> all;
    /// The campaign's names, as they stand once every argument is read.
    Scope scope;
    /// Those, the inputs and the numbers passed by value; and the same with `i`.
    ElementScope inputs, elements;
    /// The variables that the shapes of buffers and images read.
    std::vector<std::string> size_variables;

    /// Of those that are declared.
    [[nodiscard]] std::vector<std::string> names() const;
    /// Fails, suggesting the nearest, if `name` is no argument's.
    [[nodiscard]] std::size_t index_of(const Text& name) const;
    /// Fails unless it is an output or an inout.
    [[nodiscard]] std::size_t index_of_output(const Text& name) const;
    /// Without `args`, every declared argument is passed, in order. Adds the values that are written in
    /// place.
    [[nodiscard]] std::vector<std::size_t> read_args(const spec::Function& function, Context& context);
    /// Returns its index.
    std::size_t add_in_place(ByValue value, const Location& where);
};

/// The fill of an input in `given_arrays` is not read, and without `reads_files` neither is one from a file.
[[nodiscard]] ArgumentTable read_arguments(const CampaignSpec& campaign, Context& context,
                                           const Named<Array>& given_arrays, bool reads_files);

}  // namespace hone::detail
