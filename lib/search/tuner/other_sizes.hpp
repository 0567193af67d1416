#pragma once

#include "search/tuner/trial_log.hpp"

namespace hone::detail {

/// Checks configurations at the other sizes that their problem names. Nothing is timed there.
class OtherSizes {
public:
    OtherSizes(const Problem& problem, Evaluator& evaluator, TrialLog& trial_log, const TunerOptions& options)
        : problem_(problem), evaluator_(evaluator), trial_log_(trial_log), options_(options)
    {
    }

    struct Failure {
        ValueIndices config;
        Outcome outcome;
        std::string when;  ///< "at n=1"
    };

    /// The first failure of each that is wrong somewhere. A configuration is checked once, and only at the
    /// sizes where it is valid. Stops early if the run is cancelled.
    [[nodiscard]] std::vector<Failure> check(std::vector<ValueIndices> configs);

private:
    [[nodiscard]] std::optional<Outcome> check_at(const Problem& size, const ValueIndices& config,
                                                  const std::shared_ptr<const SharedWorkload>& workload);

    const Problem& problem_;
    Evaluator& evaluator_;
    TrialLog& trial_log_;
    const TunerOptions& options_;
    std::vector<ValueIndices> checked_;
};

}  // namespace hone::detail
