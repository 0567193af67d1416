#pragma once

#include <vector>

#include "plan/outcome.hpp"

namespace hone::detail {

/// A configuration as the closing race measured it.
struct Finalist {
    Configuration config;
    Outcome outcome;
    double low_ms = 0;  ///< the 95% interval of its median time
    double high_ms = 0;
    bool is_tied = false;     ///< the race could not tell it from the winner; false for the winner itself
    bool is_default = false;  ///< the campaign's default configuration
};

/// How a search ended: the finalists, the winner first. Empty if nothing was good.
using Ranking = std::vector<Finalist>;

}  // namespace hone::detail
