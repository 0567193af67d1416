#pragma once

#include <functional>
#include <span>
#include <vector>

#include "search/strategies/gaussian_process.hpp"
#include "search/strategies/stepwise.hpp"

namespace hone::detail {

/// What `auto` and `bayes_opt` share: a bounded memory of results, a model of them, and a search of that
/// model whose cost does not grow with the space.
class ModelSearch : public StepwiseStrategy {
protected:
    struct Observation {
        ValueIndices config;
        FeaturePoint point;         ///< empty until `encode_all` or `fit`
        std::vector<double> costs;  ///< empty if it failed, or is still in flight
    };

    /// An unvisited configuration, and what the model makes of it.
    struct Prospect {
        ValueIndices config;
        FeaturePoint point;
        Prediction prediction;
        double worth = 0;
    };

    using Acquisition = std::function<double(const Prospect&)>;

    /// Where to look for prospects.
    struct Reach {
        bool is_local = false;  ///< only one change away from the best result
        std::span<const ValueIndices> suggestions;
    };

    explicit ModelSearch(const StrategySetup& setup) : StepwiseStrategy(setup) {}

    [[nodiscard]] virtual FeaturePoint encode(const ValueIndices& config) const = 0;
    /// What `propose` gives.
    [[nodiscard]] virtual std::optional<ValueIndices> choose() = 0;

    void learn(const ValueIndices& config, const std::vector<double>& costs) override;

    [[nodiscard]] const std::vector<Observation>& observations() const { return observations_; }
    [[nodiscard]] const std::vector<Observation>& in_flight() const { return in_flight_; }
    [[nodiscard]] bool has_success() const { return has_success_; }

    void encode_all();

    /// Of each observation: see `merits_of`.
    [[nodiscard]] std::vector<float> merits(std::size_t objective) const;

    /// Conditions on a target for each observation, and on what is in flight. With `adapts`, the kernel
    /// follows.
    void fit(GaussianProcess& model, std::span<const float> targets, bool adapts);

    /// The prospects found, the worthiest first. `merits` ranks the observations, higher being better.
    [[nodiscard]] std::vector<Prospect> explore(const GaussianProcess& model, std::span<const float> merits,
                                                const Acquisition& acquisition, const Reach& reach);

    /// An unvisited configuration that shares few values with those visited, as in a Latin hypercube.
    /// `penalty` is in shared values.
    [[nodiscard]] std::optional<ValueIndices>
    spread_out(const std::function<double(const ValueIndices&)>& penalty = {});

private:
    std::optional<ValueIndices> propose() final;
    void forget_one();
    void add_neighbours(const ValueIndices& centre, std::vector<ValueIndices>& found);
    [[nodiscard]] std::vector<ValueIndices> starting_points(std::span<const float> merits,
                                                            const Reach& reach);

    std::vector<Observation> observations_;  ///< the oldest first
    std::vector<Observation> in_flight_;
    std::vector<ValueIndices> runners_up_;
    bool has_success_ = false;
    std::size_t unadapted_count_ = 0;  ///< results since the kernel last followed them
};

}  // namespace hone::detail
