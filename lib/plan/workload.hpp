#pragma once

#include <cstdint>
#include <optional>

#include "base/array.hpp"
#include "hone/named.hpp"
#include "plan/plan.hpp"
#include "plan/verify/tolerance.hpp"

namespace hone::detail {

/// The data that every configuration of a problem runs on, and the answer that each must give.
///
/// An array's scalar type may differ from its argument's, as when the type is a parameter or the reference is
/// wider. Its number of scalars may not.
struct Workload {
    std::uint64_t seed = 0;
    Named<Array> inputs;            ///< for every input and inout argument with memory
    Named<Array> expected;          ///< for output and inout arguments
    std::optional<Plan> reference;  ///< if given, its output and inout arguments are the expected arrays
    Named<Tolerance> tolerances;    ///< by argument; the default where there is none
    /// For inputs whose elements are drawn one by one, some more such elements. Repeated, they make other
    /// valid inputs.
    Named<Array> other_values;
};

}  // namespace hone::detail
