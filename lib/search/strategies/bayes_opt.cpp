#include <algorithm>
#include <deque>

#include "search/strategies/acquisition.hpp"
#include "search/strategies/features.hpp"
#include "search/strategies/merit.hpp"
#include "search/strategies/methods.hpp"
#include "search/strategies/model_search.hpp"

namespace hone::detail {
namespace {

Portfolio read_portfolio(StrategyOptions& options)
{
    using enum Portfolio::Rule;
    // The first four are in the order of Criterion. Kernel Tuner's "multi-ultrafast" is "multi-fast" that
    // skips some predictions, which cost too little here to be worth skipping.
    const std::vector<std::string> names{
        "ei", "poi", "lcb", "lcb-srinivas", "multi", "multi-fast", "multi-advanced", "multi-ultrafast"};
    const std::string name = options.choice("method", names).value_or("multi-fast");
    if (!name.starts_with("multi"))
        return {{static_cast<Criterion>(std::ranges::find(names, name) - names.begin())}, keep_all};
    return {{Criterion::ei, Criterion::poi, Criterion::lcb},
            name == "multi"            ? drop_colliding
            : name == "multi-advanced" ? drop_lagging
                                       : keep_all};
}

KernelSettings read_kernel(StrategyOptions& options, const Features& features,
                           std::optional<double> length_scale)
{
    const std::string name =
        options.choice("covariancekernel", {"matern32", "matern52", "rbf", "constantrbf"})
            .value_or("matern32");
    KernelSettings kernel{.shape = name == "matern32"   ? KernelShape::matern32
                                   : name == "matern52" ? KernelShape::matern52
                                                        : KernelShape::rbf,
                          .weights = features.weights()};
    if (length_scale)
        std::ranges::fill(kernel.weights,
                          FeatureWeight{static_cast<float>(1 / (*length_scale * *length_scale))});
    return kernel;
}

/// Bayesian optimisation in rounds: from one fit, each active criterion nominates a configuration.
class BayesOpt final : public ModelSearch {
public:
    BayesOpt(const StrategySetup& setup, StrategyOptions& options)
        : ModelSearch(setup), features_(setup.space), portfolio_(read_portfolio(options)),
          first_samples_(options.count("popsize").value_or(10)),
          spreads_samples_(options.choice("samplingmethod", {"lhs", "random"}) != "random"),
          length_scale_(options.number("covariancelengthscale", {.least = 0.001, .most = 1000})),
          model_(read_kernel(options, features_, length_scale_))
    {
    }

private:
    struct Nominee {
        ValueIndices config;
        std::vector<Criterion> sponsors;
    };

    FeaturePoint encode(const ValueIndices& config) const override { return features_.of(config); }

    std::optional<ValueIndices> choose() override
    {
        if (visit_count() < first_samples_ || !has_success())
            return spreads_samples_ ? spread_out() : random_unvisited();
        std::erase_if(waiting_, [&](const Nominee& nominee) { return is_visited(nominee.config); });
        if (waiting_.empty())
            hold_round();
        if (waiting_.empty())
            return std::nullopt;
        Nominee next = std::move(waiting_.front());
        waiting_.pop_front();
        sponsors_[next.config] = std::move(next.sponsors);
        return std::move(next.config);
    }

    void learn(const ValueIndices& config, const std::vector<double>& costs) override
    {
        ModelSearch::learn(config, costs);
        if (!costs.empty())
            worst_cost_ = std::max(worst_cost_, costs.front());
        if (const auto sponsors = sponsors_.extract(config))
            for (const Criterion criterion : sponsors.mapped())
                portfolio_.credit(criterion, costs.empty() ? worst_cost_ : costs.front());
    }

    void hold_round()
    {
        // The standardised cost is the negative of this.
        std::vector<float> targets = merits(0);
        standardise(targets);
        fit(model_, targets, !length_scale_);
        const CriterionContext context{.best_cost = -std::ranges::max(targets),
                                       .exploration = mean_deviation(),
                                       .evaluations = visit_count() - in_flight().size(),
                                       .parameters = free_parameters().size()};
        std::vector<std::size_t> places;
        for (const Criterion criterion : portfolio_.active()) {
            const auto worth = [&](const Prospect& prospect) {
                return worth_by(criterion, -prospect.prediction.mean, prospect.prediction.deviation, context);
            };
            const auto place = nominate(explore(model_, targets, worth, {}));
            if (!place)
                return;
            waiting_[*place].sponsors.push_back(criterion);
            places.push_back(*place);
        }
        portfolio_.end_round(places);
    }

    /// The nominee's place among those waiting.
    std::optional<std::size_t> nominate(const std::vector<Prospect>& prospects)
    {
        for (const Prospect& prospect : prospects) {
            const std::size_t place =
                std::ranges::find(waiting_, prospect.config, &Nominee::config) - waiting_.begin();
            if (place == waiting_.size())
                waiting_.push_back({prospect.config});
            else if (portfolio_.rule() != Portfolio::Rule::drop_colliding)
                continue;
            return place;
        }
        return std::nullopt;
    }

    double mean_deviation()
    {
        std::vector<FeaturePoint> sample(2 * lane_count);
        std::vector<const FeaturePoint*> points;
        for (FeaturePoint& point : sample) {
            point = encode(space().sample(random()));
            points.push_back(&point);
        }
        double sum = 0;
        for (const Prediction& prediction : model_.predict(points))
            sum += prediction.deviation;
        return sum / static_cast<double>(sample.size());
    }

    Features features_;
    Portfolio portfolio_;
    std::uint64_t first_samples_;
    bool spreads_samples_;
    std::optional<double> length_scale_;  ///< fitted for each feature unless it is given
    GaussianProcess model_;
    std::deque<Nominee> waiting_;
    std::unordered_map<ValueIndices, std::vector<Criterion>, ValueIndicesHash>
        sponsors_;  ///< of those in flight
    double worst_cost_ = std::numeric_limits<double>::lowest();
};

}  // namespace

const MakeStrategy make_bayes_opt = make_method<BayesOpt>;

}  // namespace hone::detail
