#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "base/data_type.hpp"
#include "base/random.hpp"

namespace hone::detail {

/// One sample's numbers, each a value of the type under test. A kernel sees the vectors `a` and `b`.
struct CaseOperands {
    std::array<double, 16> a{};
    std::array<double, 16> b{};
};

/// A result: hi and lo.
using CasePair = std::array<double, 2>;

/// One use of <hone/compensated.cl>, and what it must give.
struct ArithmeticCase {
    std::string name;
    std::string expression;  ///< OpenCL C that gives a pair
    std::size_t used = 16;   ///< how many lanes of `a` and `b` to show with a failure
    double bound = 0;        ///< in units of u^2; 0 if the result must be exact
    std::function<CaseOperands(Random&)> make;
    /// Against exact arithmetic, as a share of whatever the bound is relative to.
    std::function<double(const CaseOperands&, const CasePair&)> error;
};

/// Cases that one kernel runs.
struct CaseGroup {
    std::string name;
    std::size_t samples = 1;
    std::vector<ArithmeticCase> cases;
};

/// For f32 or f64.
[[nodiscard]] std::vector<CaseGroup> case_groups(Scalar scalar);

}  // namespace hone::detail
