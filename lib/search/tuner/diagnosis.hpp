#pragma once

#include "search/tuner/tuner.hpp"

namespace hone::detail {

/// Says so if nothing has passed but the reference configuration's own program.
[[nodiscard]] std::optional<std::string> explain_lone_reference(const Problem& problem,
                                                                const std::vector<Trial>& trials);

/// What a finished search should warn about: no reference, a suspect one, a time too short to trust.
[[nodiscard]] std::vector<std::string> diagnose(const Problem& problem, const std::vector<Trial>& trials,
                                                const Ranking& ranking);

}  // namespace hone::detail
