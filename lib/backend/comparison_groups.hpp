#pragma once

#include <algorithm>
#include <cmath>

#include "backend/backend.hpp"

// What the back ends' comparing kernels share.

namespace hone::detail {

/// What one work-group found: whether any value is in doubt, the largest absolute, relative and ULP errors,
/// and the sum of squared errors in units of Acceptance::largest.
template <class Real>
using GroupErrors = std::array<Real, 5>;

/// A little stricter than the host, so that rounding in `Real` never passes what the host would not.
template <class Real>
[[nodiscard]] Real device_bound(double value)
{
    return static_cast<Real>(value * (1 - 1e-6));
}

/// The value that an element still has if it was never written.
[[nodiscard]] inline double poison_value(Scalar scalar, const Bytes& poison)
{
    return poison.empty() ? std::nan("") : Array{{scalar}, {1}, poison}.get(0);
}

/// The errors, if the output certainly passes.
template <class Real>
[[nodiscard]] std::optional<Errors> join_groups(const std::vector<GroupErrors<Real>>& groups,
                                                const Acceptance& acceptance)
{
    Errors errors;
    double squares = 0;
    for (const auto& [doubt, absolute, relative, ulp, square] : groups) {
        if (doubt != 0)
            return std::nullopt;
        errors.absolute = std::max<double>(errors.absolute, absolute);
        errors.relative = std::max<double>(errors.relative, relative);
        errors.ulp = std::max<double>(errors.ulp, ulp);
        squares += square;
    }
    errors.norm = squares == 0 ? 0 : std::sqrt(squares) / acceptance.norm;
    return errors.norm <= acceptance.norm_rtol * (1 - 1e-3) ? std::optional(errors) : std::nullopt;
}

}  // namespace hone::detail
