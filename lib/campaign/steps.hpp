#pragma once

#include "campaign/kernels.hpp"

namespace hone::detail {

struct LoopDefinition {
    std::string variable;
    Expression items;
    std::optional<Expression> until;
    std::shared_ptr<const ElementScope> until_scope;
    std::size_t body_size = 0;  ///< as in step::Loop
};

/// An item of `kernels`. Its indices are into the list's kernels and the table of arguments.
struct StepDefinition {
    std::variant<step::Launch, LoopDefinition, step::Swap, step::Fill, step::Copy> action;
    std::optional<Expression> when;
    bool is_timed = true;
    std::vector<std::string> loops;  ///< the variables of those around it
    std::vector<std::size_t> arguments;
    Location location;
};

/// A campaign's `kernels`, or its reference's. A loop's steps follow it.
struct StepList {
    std::vector<KernelDefinition> kernels;
    std::vector<StepDefinition> steps;
    std::set<std::string> loop_variables;  ///< the campaign's variables that decide how often loops run

    /// Those that any step names, with repeats.
    [[nodiscard]] std::vector<std::size_t> arguments() const;
    [[nodiscard]] bool names(std::size_t argument) const
    {
        return std::ranges::count(arguments(), argument) > 0;
    }
};

/// A reference's steps get no parameters, neither as defines nor in expressions.
[[nodiscard]] StepList read_steps(const std::vector<spec::Step>& list, ArgumentTable& arguments,
                                  Context& context, SourceCache& sources, bool is_reference);

/// A sentence for each parameter that can change neither what is built nor how it is launched, whatever the
/// variables are. In doubt, it says nothing.
[[nodiscard]] std::vector<std::string>
describe_unused_parameters(const StepList& list, const ArgumentTable& arguments, const Context& context);

}  // namespace hone::detail
