#pragma once

#include <optional>
#include <vector>

#include "campaign/answers.hpp"
#include "campaign/host.hpp"
#include "campaign/parameters.hpp"
#include "campaign/steps.hpp"
#include "plan/verify/tolerance.hpp"

namespace hone::detail {

/// A campaign's `verify`. At most one kind of reference is set.
struct Verification {
    Named<Fill> expected;
    StepList kernels;
    std::optional<std::vector<Pin>> configuration;
    std::optional<HostFunction> host;  ///< a reference, or a check
    std::vector<std::size_t> passed;   ///< the arguments that those kernels or that function take
    /// By argument, where the reference's kernels or function take another type than the tuned ones.
    Named<TypeExpression> types;
    /// By output: rtol, atol, max_ulp and norm_rtol, where they are given.
    Named<Named<Expression>> limits;
    /// The outputs in which each two numbers stand for their sum, and where the campaign says so.
    Named<Location> pairs;
    Named<AnswerDefinition> answers;
    /// Other values of the variables, at which a finalist must be right too.
    std::vector<spec::Placed<Variables>> also;

    [[nodiscard]] bool has_reference() const
    {
        return !expected.empty() || !kernels.steps.empty() || configuration || host;
    }
    [[nodiscard]] bool has_check() const { return host && host->is_check; }
    [[nodiscard]] Named<Tolerance> tolerances() const;
};

/// With `is_replaced`, a program supplies the reference, and the campaign's own is not read.
[[nodiscard]] Verification read_verification(const spec::Verify& verify, ArgumentTable& arguments,
                                             Context& context, SourceCache& sources, bool is_replaced);

}  // namespace hone::detail
