#include <algorithm>
#include <cmath>

#include "search/strategies/methods.hpp"

namespace hone::detail {
namespace {

/// Iterated local search: climb until no neighbour is better, kick the best configuration, and climb again.
class GreedyIls final : public StepwiseStrategy {
public:
    GreedyIls(const StrategySetup& setup, StrategyOptions& options)
        : StepwiseStrategy(setup),
          neighbourhood_(options.choice("neighbor", {"Hamming", "adjacent"}) == "adjacent"
                             ? Neighbourhood::adjacent
                             : Neighbourhood::hamming),
          moves_at_once_(options.flag("restart").value_or(true)),
          patience_(options.count("no_improvement").value_or(50)),
          kick_share_(options.number("random_walk", {}).value_or(0.3))
    {
    }

private:
    std::optional<ValueIndices> propose() override
    {
        if (!best_)
            return random_unvisited();
        if (has_moved_ && (moves_at_once_ || untried_.empty()))
            list_neighbours();
        std::optional<ValueIndices> next = next_untried();
        if (!next && has_moved_) {
            list_neighbours();
            next = next_untried();
        }
        if (next)
            return next;
        // While the start of a climb is in flight, more starts keep the evaluator busy.
        current_.reset();
        return kick();
    }

    void learn(const ValueIndices& config, const std::vector<double>& costs) override
    {
        if (costs.empty())
            return;
        const Scored result{config, costs.front()};
        if (!current_ || result.cost < current_->cost) {
            current_ = result;
            has_moved_ = true;
        }
        if (!best_ || result.cost < best_->cost) {
            best_ = result;
            vain_kicks_ = 0;
        }
    }

    void list_neighbours()
    {
        untried_ = space().neighbours(current_->config, neighbourhood_);
        random().shuffle(untried_);
        has_moved_ = false;
    }

    std::optional<ValueIndices> next_untried()
    {
        while (!untried_.empty() && is_visited(untried_.back()))
            untried_.pop_back();
        return untried_.empty() ? std::nullopt : std::optional(untried_.back());
    }

    std::optional<ValueIndices> kick()
    {
        if (++vain_kicks_ > patience_) {
            best_.reset();
            return random_unvisited();
        }
        // One change would lead straight back.
        const double changes =
            std::max(2.0, std::ceil(kick_share_ * static_cast<double>(free_parameters().size())));
        ValueIndices start = best_->config;
        for (int change = 0; change < changes; ++change)
            start = mutate(start);
        return unvisited_near(start);
    }

    Neighbourhood neighbourhood_;
    bool moves_at_once_;
    std::uint64_t patience_;
    double kick_share_;
    std::optional<Scored> best_;  ///< since the last start from a random place
    std::optional<Scored> current_;
    std::vector<ValueIndices> untried_;
    bool has_moved_ = false;
    std::uint64_t vain_kicks_ = 0;
};

}  // namespace

const MakeStrategy make_greedy_ils = make_method<GreedyIls>;

}  // namespace hone::detail
