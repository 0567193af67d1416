#pragma once

#include "search/tuner/trial_log.hpp"

namespace hone::detail {

/// Tells the evaluator who would be in the final if the search ended now.
class FinalistForecast {
public:
    FinalistForecast(const Problem& problem, Evaluator& evaluator, const TrialLog& trial_log)
        : problem_(problem), evaluator_(evaluator), trial_log_(trial_log)
    {
    }

    void update(const Trial& latest);

private:
    const Problem& problem_;
    Evaluator& evaluator_;
    const TrialLog& trial_log_;
    std::vector<double> costs_to_enter_;  ///< empty while there is room for anybody
};

/// Races the leaders and the default configuration, unless a stored race still stands. Then gives the final
/// checks, on inputs that they have not seen, to all that will be offered: the winner, its ties and the
/// Pareto front. One that fails is recorded as failed, and the next takes its place. Stores the ranking if
/// the race was finished. Empty if cancelled.
[[nodiscard]] Ranking hold_final(const Problem& problem, Evaluator& evaluator, TrialLog& trial_log,
                                 const std::shared_ptr<const SharedWorkload>& workload,
                                 const TunerOptions& options);

/// The trials that no other beats in every objective, by the race's times where they raced. None with a
/// single objective.
[[nodiscard]] std::vector<std::size_t> front_of(const Problem& problem, const std::vector<Trial>& trials,
                                                const Ranking& ranking);

/// The ranking that the search's own measurements give.
[[nodiscard]] Ranking ranking_without_race(const Problem& problem, const TrialLog& trial_log);

}  // namespace hone::detail
