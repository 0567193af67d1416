#include <algorithm>
#include <cmath>

#include "search/strategies/acquisition.hpp"
#include "search/strategies/effort_model.hpp"
#include "search/strategies/merit.hpp"
#include "search/strategies/methods.hpp"
#include "search/strategies/model_search.hpp"
#include "search/strategies/prior_model.hpp"

namespace hone::detail {
namespace {

/// Each adds a feature, and a lookup for every prospect.
constexpr std::size_t max_priors = 8;

/// Until this many visits the search takes its priors at their word, and looks for no surprises.
constexpr std::size_t trusting_visits = 10;

/// From then until this many, every other step tries another region that some prior found good.
constexpr std::size_t roaming_visits = 18;

/// Without priors, the model takes over at this many results.
constexpr std::size_t first_results = 4;

/// From this many results on, every fourth step polishes the best.
constexpr std::size_t polishing_results = 24;

/// The largest priors that hold a success.
std::vector<const Prior*> usable_priors(const std::vector<Prior>& priors)
{
    std::vector<const Prior*> usable;
    for (const Prior& prior : priors)
        if (std::ranges::any_of(prior.points,
                                [](const Prior::Point& point) { return point.cost.has_value(); }))
            usable.push_back(&prior);
    std::ranges::stable_sort(usable, std::greater{}, [](const Prior* prior) { return prior->points.size(); });
    usable.resize(std::min(usable.size(), max_priors));
    return usable;
}

/// Expected improvement under a Gaussian process that starts from what is known of kernels in general, or
/// from results on other devices. docs/search.md describes it.
class GuidedSearch final : public ModelSearch {
public:
    GuidedSearch(const StrategySetup& setup, StrategyOptions&)
        : ModelSearch(setup), objective_count_(setup.objective_count), features_(setup.space),
          priors_(model_priors(setup.priors)), model_(kernel())
    {
        for (const PriorModel& prior : priors_)
            favourites_.insert(favourites_.end(), prior.favourites().begin(), prior.favourites().end());
        if (!counts_evaluations(setup.settings))
            effort_.emplace(features_.weights());
    }

private:
    std::vector<PriorModel> model_priors(const std::vector<Prior>& priors)
    {
        std::vector<PriorModel> models;
        for (const Prior* prior : usable_priors(priors))
            models.emplace_back(*prior, space(), features_, random());
        return models;
    }

    /// A prior's trend may turn out to have either sign or none, which is how a misleading one is undone.
    /// What the priors do not explain must vary as smoothly as the merit itself. If it varied faster, a
    /// result would say little of its neighbours, and the search would only walk down the priors' ranking.
    [[nodiscard]] KernelSettings kernel() const
    {
        KernelSettings settings{.weights = features_.weights()};
        if (priors_.empty())
            return settings;
        const auto count = static_cast<float>(priors_.size());
        settings.weights.insert(settings.weights.end(), priors_.size(),
                                {.distance = 2 / count, .trend = 10 / count});
        return settings;
    }

    FeaturePoint encode(const ValueIndices& config) const override
    {
        FeaturePoint point = features_.of(config);
        point.reserve(point.size() + priors_.size());
        for (const PriorModel& prior : priors_)
            point.push_back(prior.merit(config, point) - 0.5F);
        return point;
    }

    void learn_effort(const ValueIndices& config, const PhaseTimes& spent) override
    {
        if (effort_)
            effort_->add(features_.of(config), spent);
    }

    [[nodiscard]] std::span<const float> opinions(const FeaturePoint& point) const
    {
        return std::span(point).last(priors_.size());
    }

    std::optional<ValueIndices> choose() override
    {
        if (has_success() && observations().size() >= (priors_.empty() ? first_results : 2))
            return follow_model();
        if (!priors_.empty() && (visit_count() < 2 || visit_count() % 2 == 0))
            return follow_priors();
        // If powers of two have only failed, they lose their advantage.
        const double bias = observations().size() < 8 ? 6 : 0;
        // Those that must be chosen blind beyond the first few teach the model most at the ends of the
        // ranges.
        const double daring = visit_count() >= first_results ? 0.6 : 0;
        return spread_out([&](const ValueIndices& config) {
            return bias * features_.oddness(config) - daring * features_.extremeness(config);
        });
    }

    /// The favourite that adds most to the best that each prior sees among those visited.
    [[nodiscard]] std::optional<ValueIndices> follow_priors() const
    {
        std::vector<float> covered(priors_.size(), -0.5F);
        for (const auto* group : {&observations(), &in_flight()}) {
            for (const Observation& observation : *group) {
                const FeaturePoint point = encode(observation.config);
                for (std::size_t i = 0; i < covered.size(); ++i)
                    covered[i] = std::max(covered[i], opinions(point)[i]);
            }
        }
        std::optional<ValueIndices> best;
        float best_worth = 0;
        for (const ValueIndices& config : favourites_) {
            const FeaturePoint point = encode(config);
            float worth = 0;
            for (std::size_t i = 0; i < covered.size(); ++i)
                worth += std::max(covered[i], opinions(point)[i]) + 0.1F * opinions(point)[i];
            if (!is_visited(config) && (!best || worth > best_worth)) {
                best = config;
                best_worth = worth;
            }
        }
        return best;
    }

    /// For each observation. The root keeps one lucky result from hiding the pattern in all the others.
    std::vector<float> goals()
    {
        std::vector<float> goals = objective_count_ > 1 ? compromise() : merits(0);
        for (float& goal : goals)
            goal = std::sqrt(goal);
        return goals;
    }

    /// Chebyshev's compromise under new random weights, which in time aims at every part of the front
    /// (ParEGO).
    std::vector<float> compromise()
    {
        std::vector<float> worst(observations().size());
        std::vector<float> sum(observations().size());
        for (std::size_t objective = 0; objective < objective_count_; ++objective) {
            const std::vector<float> each = merits(objective);
            const float range = std::max(1 - std::ranges::min(each), 1e-6F);
            const auto weight = static_cast<float>(0.001 - std::log(1 - random().uniform()));
            for (std::size_t i = 0; i < each.size(); ++i) {
                const float shortfall = weight * (1 - each[i]) / range;
                worst[i] = std::max(worst[i], shortfall);
                sum[i] += shortfall;
            }
        }
        std::vector<std::optional<double>> costs(worst.size());
        const double offset = 0.25 * std::ranges::max(worst);
        for (std::size_t i = 0; i < costs.size(); ++i)
            if (!observations()[i].costs.empty())
                costs[i] = offset + worst[i] + 0.05 * sum[i];
        return merits_of(costs);
    }

    /// How far above the best result to aim, in deviations of the results. Plain expected improvement settles
    /// on the first good region, and kernels have several.
    [[nodiscard]] double ambition() const
    {
        if (!priors_.empty() && visit_count() < trusting_visits)
            return 0;
        return 0.8 * std::pow(30 / std::max(20.0, static_cast<double>(visit_count())), 0.6);
    }

    /// Of the priors' unvisited peaks, the one that could be best.
    template <class Expectation>
    [[nodiscard]] std::optional<ValueIndices> most_promising_peak(const Expectation& expectation) const
    {
        std::optional<ValueIndices> best;
        float best_hope = 0;
        for (const PriorModel& prior : priors_) {
            for (const ValueIndices& config : prior.peaks()) {
                const FeaturePoint point = encode(config);
                const auto [mean, deviation] = model_.predict(std::vector{&point})[0];
                const float hope = expectation(config, point) + mean + deviation;
                if (!is_visited(config) && (!best || hope > best_hope)) {
                    best = config;
                    best_hope = hope;
                }
            }
        }
        return best;
    }

    std::optional<ValueIndices> follow_model()
    {
        std::vector<float> standard = goals();
        const float deviation = std::max(standardise(standard), 0.1F);
        // What holds for kernels in general gives way to what is seen of this one.
        const float faith = std::min(1.0F, 30 / static_cast<float>(visit_count()));
        // The model learns how the results depart from this.
        const auto expectation = [&](const ValueIndices& config, const FeaturePoint& point) {
            if (priors_.empty())
                return -faith * (1.2F * features_.oddness(config) + 0.08F * features_.extremeness(config));
            // What is good on any other device may be good on this one.
            return 0.6F * std::sqrt(0.5F + std::ranges::max(opinions(point))) / deviation -
                   0.3F * features_.oddness(config);
        };
        std::vector<float> targets = standard;
        encode_all();
        for (std::size_t i = 0; i < targets.size(); ++i)
            targets[i] -= expectation(observations()[i].config, observations()[i].point);
        const float shift = mean_of(targets);
        for (float& target : targets)
            target -= shift;
        fit(model_, targets, true);
        if (effort_)
            effort_->fit(1 + in_flight().size());

        if (visit_count() >= trusting_visits && visit_count() < roaming_visits && visit_count() % 2 == 0)
            if (auto peak = most_promising_peak(expectation))
                return peak;

        const auto search = [&](double margin, const Reach& reach) {
            const double bar = std::ranges::max(standard) + margin - shift;
            const auto worth = [&](const Prospect& prospect) {
                const double mean = prospect.prediction.mean + expectation(prospect.config, prospect.point);
                // Squared, since the model draws each effort toward the typical one.
                const double effort = effort_ ? std::pow(effort_->relative_effort(prospect.point), 2) : 1;
                return expected_gain(mean - bar, prospect.prediction.deviation) / effort;
            };
            return explore(model_, standard, worth, reach);
        };
        std::vector<Prospect> prospects;
        if (observations().size() >= polishing_results && visit_count() % 4 == 0)
            prospects = search(0, {.is_local = true});
        if (prospects.empty())
            prospects = search(ambition(), {.suggestions = favourites_});
        if (prospects.empty())
            return std::nullopt;
        return std::move(prospects.front().config);
    }

    std::size_t objective_count_;
    Features features_;
    std::vector<PriorModel> priors_;
    GaussianProcess model_;
    std::vector<ValueIndices> favourites_;
    std::optional<EffortModel> effort_;  ///< where time is what the search spends
};

}  // namespace

const MakeStrategy make_auto = make_method<GuidedSearch>;

}  // namespace hone::detail
