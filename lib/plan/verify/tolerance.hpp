#pragma once

#include <optional>

namespace hone::detail {

/// How far an output may be from its reference.
///
/// An element passes if it equals the reference rounded to the output's type, if it is within
/// `atol + rtol * |reference|`, or if it is within `max_ulp`. With `norm_rtol` alone, elements need only be
/// finite where the reference is. With nothing set, the type and the reference's scale decide.
struct Tolerance {
    std::optional<double> rtol;
    std::optional<double> atol;
    std::optional<double> max_ulp;
    std::optional<double> norm_rtol;  ///< bounds ‖got - reference‖ / ‖reference‖
    /// Each two scalars, of the output and of its reference, stand for their sum, as (hi, lo) does.
    bool is_pair = false;
};

}  // namespace hone::detail
