#include "search/sizes/few_configs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "base/vector_of.hpp"
#include "results/store/encoding.hpp"
#include "search/sizes/rule_tree.hpp"

namespace hone::detail {
namespace {

/// What a size is taken to lose if it falls back on the defaults.
constexpr double uncovered_loss = 2;
constexpr std::size_t max_folds = 10;

using Indices = std::vector<std::size_t>;

double total_loss(const Losses& losses, const Indices& configs)
{
    double total = 0;
    for (const std::vector<double>& row : losses) {
        double least = uncovered_loss;
        for (const std::size_t config : configs)
            least = std::min(least, row[config]);
        total += least;
    }
    return total;
}

/// Adds the most useful configuration, and then swaps any for a better one, until there are enough.
Indices best_subset(const Losses& losses, std::size_t count)
{
    Indices kept;
    double least = ruled_out;
    const auto improve = [&](Indices trial, std::size_t place) {
        bool has_improved = false;
        for (trial[place] = 0; trial[place] < losses[0].size(); ++trial[place]) {
            if (const double total = total_loss(losses, trial); total < least - 1e-9) {
                least = total;
                kept = trial;
                has_improved = true;
            }
        }
        return has_improved;
    };
    while (kept.size() < count) {
        Indices larger = kept;
        larger.push_back(0);
        if (!improve(larger, kept.size()))
            break;
        for (bool has_improved = true; std::exchange(has_improved, false);)
            for (std::size_t place = 0; place < kept.size(); ++place)
                has_improved |= improve(kept, place);
    }
    return kept;
}

const StoredResult* result_for(const TunedSize& size, const Configuration& config)
{
    const auto found = std::ranges::find(size.results, config, &StoredResult::config);
    return found != size.results.end() ? &*found : nullptr;
}

std::vector<Configuration> candidates_of(const std::vector<const TunedSize*>& sizes,
                                         const std::vector<TunedSize>& all)
{
    std::set<std::string> barred;
    for (const TunedSize& size : all)
        for (const WrongConfig& wrong : size.entry.wrong.value_or(std::vector<WrongConfig>{}))
            barred.insert(key_of(wrong.config));
    std::vector<Configuration> candidates;
    for (const TunedSize* size : sizes)
        for (const StoredResult& result : size->results)
            if ((result.outcome.is_confirmed || result.config == size->entry.winner->config) &&
                barred.insert(key_of(result.config)).second)
                candidates.push_back(result.config);
    if (candidates.empty())
        throw InputError(
            fmt::format("each winner of {} was wrong at another size, so none can serve them all; fix the "
                        "kernel, add a constraint, or keep every winner",
                        sizes[0]->entry.problem.name));
    return candidates;
}

LossTable table_of(const std::vector<const TunedSize*>& sizes, const std::vector<Configuration>& configs)
{
    std::vector<std::vector<std::optional<double>>> measured;
    for (const TunedSize* size : sizes) {
        const StoredResult* own = result_for(*size, size->entry.winner->config);
        measured.push_back(vector_of(configs, [&](const Configuration& config) -> std::optional<double> {
            if (const StoredResult* result = result_for(*size, config))
                return result->outcome.costs.empty()
                           ? ruled_out
                           : loss_of(result->outcome.costs[0], own->outcome.costs.at(0));
            const auto indices = size->space != nullptr ? size->space->find(config) : std::nullopt;
            if (size->space != nullptr && !(indices && size->space->is_valid(*indices)))
                return ruled_out;
            return std::nullopt;
        }));
    }
    return {vector_of(sizes, [](const TunedSize* size) { return size->entry.problem.variables; }),
            std::move(measured)};
}

class Selector {
public:
    Selector(const std::vector<const TunedSize*>& sizes, std::vector<Configuration> configs,
             std::size_t count, std::span<const std::string> ignored)
        : configs_(std::move(configs)), table_(table_of(sizes, configs_)), count_(count), ignored_(ignored),
          all_(vector_of(std::views::iota(std::size_t{0}, sizes.size()))), losses_(table_.completed(all_))
    {
    }

    struct Fit {
        Indices kept;
        SelectionRule rule;
    };

    [[nodiscard]] Fit fit_all() const { return fit(all_); }

    /// The best of those that were timed there.
    [[nodiscard]] std::optional<std::size_t> best_at(std::size_t size, const Fit& fit) const
    {
        const auto loss = [&](std::size_t config) {
            return table_.measured(size, config).value_or(ruled_out);
        };
        const auto best = std::ranges::min_element(fit.kept, {}, loss);
        return loss(*best) != ruled_out ? std::optional<std::size_t>(best - fit.kept.begin()) : std::nullopt;
    }

    [[nodiscard]] Attainment at_tuned_sizes(const Fit& fit) const
    {
        return attainment_of(vector_of(all_, [&](std::size_t size) {
            const std::optional<std::size_t> best = best_at(size, fit);
            return best ? fit.kept[*best] : pick_of(fit, size);
        }));
    }

    /// Each size gets the pick of configurations and a rule that were chosen without it.
    [[nodiscard]] Attainment at_left_out_sizes() const
    {
        const std::size_t folds = std::min(max_folds, all_.size());
        std::vector<std::optional<std::size_t>> picks(all_.size());
        for (std::size_t fold = 0; fold < folds; ++fold) {
            Indices rest = all_;
            std::erase_if(rest, [&](std::size_t size) { return size % folds == fold; });
            const Fit without = fit(rest);
            for (std::size_t size = fold; size < all_.size(); size += folds)
                picks[size] = pick_of(without, size);
        }
        return attainment_of(picks);
    }

private:
    [[nodiscard]] Fit fit(const Indices& sizes) const
    {
        Losses losses = table_.completed(sizes);
        Indices kept = best_subset(losses, count_);
        // A rule can offer only a configuration that is some size's entry.
        const auto wins_nowhere = [&, first = Fit{kept}](std::size_t config) {
            return std::ranges::none_of(sizes, [&](std::size_t size) {
                const std::optional<std::size_t> best = best_at(size, first);
                return best && first.kept[*best] == config;
            });
        };
        if (!std::ranges::all_of(kept, wins_nowhere))
            std::erase_if(kept, wins_nowhere);
        for (std::vector<double>& row : losses)
            row = vector_of(kept, [&](std::size_t config) { return row[config]; });
        return {kept,
                {vector_of(kept, [&](std::size_t config) { return configs_[config]; }),
                 fit_rule(vector_of(sizes, [&](std::size_t size) { return table_.sizes()[size]; }),
                          std::move(losses), ignored_)}};
    }

    [[nodiscard]] std::optional<std::size_t> pick_of(const Fit& fit, std::size_t size) const
    {
        for (const std::size_t place : fit.rule.ranking(fit.rule.bind(), table_.sizes()[size]))
            if (losses_[size][fit.kept[place]] != ruled_out)
                return fit.kept[place];
        return std::nullopt;
    }

    [[nodiscard]] Attainment attainment_of(const std::vector<std::optional<std::size_t>>& picks) const
    {
        Attainment result;
        double total = 0;
        for (const std::size_t size : all_) {
            const std::optional<std::size_t>& pick = picks[size];
            const double loss = pick ? losses_[size][*pick] : uncovered_loss;
            total += loss;
            result.estimated += pick && table_.measured(size, *pick) ? 0 : 1;
            if (std::exp(-loss) < result.least) {
                result.least = std::exp(-loss);
                result.least_at = table_.sizes()[size];
            }
        }
        result.geometric_mean = std::exp(-total / static_cast<double>(all_.size()));
        return result;
    }

    std::vector<Configuration> configs_;
    LossTable table_;
    std::size_t count_;
    std::span<const std::string> ignored_;
    Indices all_;
    Losses losses_;
};

/// The size's winner, as if it had been this configuration.
Winner winner_with(const TunedSize& size, const Configuration& config)
{
    Winner winner = size.entry.winner.value();
    winner.ties.clear();
    if (config == winner.config)
        return winner;
    const Outcome& outcome = result_for(size, config)->outcome;
    winner.config = config;
    winner.time_ms = outcome.time_ms;
    winner.interval_ms = outcome.samples_ms.empty() ? Interval{outcome.time_ms, outcome.time_ms}
                                                    : median_interval(outcome.samples_ms);
    winner.verified &= outcome.verified;
    winner.metrics = outcome.metrics;
    return winner;
}

}  // namespace

FewConfigs keep_few_configs(const std::vector<TunedSize>& sizes, std::size_t count,
                            std::span<const std::string> ignored)
{
    FewConfigs few;
    std::vector<const TunedSize*> won;
    for (const TunedSize& size : sizes) {
        if (size.entry.winner)
            won.push_back(&size);
        else
            few.entries.push_back(size.entry);
    }
    if (won.empty())
        return few;

    const Selector selector(won, candidates_of(won, sizes), count, ignored);
    const Selector::Fit fit = selector.fit_all();
    few.rule = std::make_shared<const SelectionRule>(fit.rule);
    for (std::size_t size = 0; size < won.size(); ++size) {
        if (const std::optional<std::size_t> best = selector.best_at(size, fit)) {
            WinnerEntry& entry = few.entries.emplace_back(won[size]->entry);
            entry.winner = winner_with(*won[size], fit.rule.configs[*best]);
            entry.rule = few.rule;
        }
    }
    few.size_count = won.size();
    few.tuned = selector.at_tuned_sizes(fit);
    if (won.size() > 1)
        few.left_out = selector.at_left_out_sizes();
    return few;
}

}  // namespace hone::detail
