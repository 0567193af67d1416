#pragma once

#include "search/tuner/tuner.hpp"

namespace hone::detail {

/// What a finished search should warn about: no reference, a suspect one, a time too short to trust.
[[nodiscard]] std::vector<std::string> diagnose(const Problem& problem, const std::vector<Trial>& trials,
                                                const Ranking& ranking);

}  // namespace hone::detail
