#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/replay/replay.hpp"

namespace hone::cli {

/// One search of a recording.
struct ReplayRun {
    std::uint64_t seed = 0;
    std::vector<detail::ValueIndices> order;
    std::optional<detail::ValueIndices> best;
    std::vector<detail::ValueIndices> pareto_front;
    double simulated_ms = 0;
};

/// The runs of one strategy on one recording.
struct ReplaySeries {
    std::string file;
    std::string strategy;
    const detail::ReplayProblem* problem = nullptr;
    std::vector<ReplayRun> runs;
    double wall_ms = 0;
    double cpu_ms = 0;
};

struct ReplayResults {
    std::vector<std::vector<ReplaySeries>> by_strategy;  ///< a series for each recording
    std::vector<std::uint64_t> marks;                    ///< the numbers of evaluations to score at
};

[[nodiscard]] std::string replay_text(const ReplayResults& results);
[[nodiscard]] std::string replay_json(const ReplayResults& results);

}  // namespace hone::cli
