#pragma once

#include <optional>
#include <vector>

#include "campaign/host.hpp"
#include "campaign/kernels.hpp"
#include "campaign/parameters.hpp"
#include "plan/verify/tolerance.hpp"

namespace hone::detail {

/// A campaign's `verify`. At most one kind of reference is set.
struct Verification {
    Named<Fill> expected;
    std::vector<KernelDefinition> kernels;
    std::optional<std::vector<Pin>> configuration;
    std::optional<HostFunction> host;
    std::vector<std::size_t> passed;  ///< the arguments that those kernels or that function take
    /// By argument, where the reference's kernels or function take another type than the tuned ones.
    Named<TypeExpression> types;
    /// By output: rtol, atol, max_ulp and norm_rtol, where they are given.
    Named<Named<Expression>> limits;
    /// The outputs in which each two numbers stand for their sum, and where the campaign says so.
    Named<Location> pairs;

    [[nodiscard]] bool has_reference() const
    {
        return !expected.empty() || !kernels.empty() || configuration || host;
    }
    [[nodiscard]] Named<Tolerance> tolerances() const;
};

/// With `is_replaced`, a program supplies the reference, and only the tolerances are read.
[[nodiscard]] Verification read_verification(const spec::Verify& verify, const ArgumentTable& arguments,
                                             Context& context, SourceCache& sources, bool is_replaced);

}  // namespace hone::detail
