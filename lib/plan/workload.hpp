#pragma once

#include <cstdint>
#include <optional>

#include "base/array.hpp"
#include "hone/named.hpp"
#include "plan/plan.hpp"
#include "plan/verify/tolerance.hpp"

namespace hone::detail {

/// Which of an output's elements are its answer, and whether their order counts. By default all, in order.
struct AnswerForm {
    bool is_ignored = false;
    bool is_unordered = false;
    std::optional<Deferred> first;  ///< how many elements; it reads the reference's outputs, and inputs
    Bytes mask;                     ///< a flag for each number, or each struct; empty if all count
    bool keeps_rest = false;        ///< what the mask leaves out must not be written
};

/// A user's function that judges outputs, built into a program.
///
/// It takes the path and the size in bytes of each of Plan::checked, and ends with one of these codes.
struct CheckProgram {
    static constexpr int accepted = 76;
    static constexpr int rejected = 77;
    static constexpr int machine_failed = 75;

    std::string name;
    Bytes executable;
    double timeout_seconds = 0;
};

/// The data that every configuration of a problem runs on, and the answer that each must give.
///
/// An array's scalar type may differ from its argument's, as when the type is a parameter or the reference is
/// wider. Its number of scalars may not.
struct Workload {
    std::uint64_t seed = 0;
    Named<Array> inputs;            ///< for every input and inout, but a plan's own
    Named<Array> expected;          ///< for output and inout arguments
    std::optional<Plan> reference;  ///< if given, its output and inout arguments are the expected arrays
    Named<Tolerance> tolerances;    ///< by argument; the default where there is none
    /// For inputs whose elements are drawn one by one, some more such elements. Repeated, they make other
    /// valid inputs.
    Named<Array> other_values;
    Named<AnswerForm> forms;            ///< by argument, where it is not the default
    std::optional<CheckProgram> check;  ///< in place of a reference
};

}  // namespace hone::detail
