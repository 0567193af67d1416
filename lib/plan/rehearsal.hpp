#pragma once

#include "plan/plan.hpp"

// Going through steps with no device. A loop whose `until` reads a buffer gets one round. Both functions
// throw InputError if an expression fails.

namespace hone::detail {

struct Rehearsal {
    std::uint64_t commands = 0;  ///< launches, fills and copies
    bool is_too_long = false;    ///< it was given up
    std::vector<bool> may_run;   ///< by step; every loop counts
};

/// Reads only the steps' loops and conditions.
[[nodiscard]] Rehearsal rehearse(std::vector<Step> steps, std::uint64_t max_commands);

/// Gives each launch and value that follows a loop the sizes or bytes of its first round.
void take_first_sizes(Plan& plan);

}  // namespace hone::detail
