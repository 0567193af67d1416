#include "search/strategies/acquisition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace hone::detail {
namespace {

constexpr int decisive_rounds = 5;

double normal_below(double z)
{
    return 0.5 * std::erfc(-z / std::numbers::sqrt2);
}

}  // namespace

double expected_gain(double mean, double deviation)
{
    const double z = mean / deviation;
    const double density = std::exp(-0.5 * z * z) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    return mean * normal_below(z) + deviation * density;
}

double worth_by(Criterion criterion, double mean_cost, double deviation, const CriterionContext& context)
{
    const double gain = context.best_cost - context.exploration - mean_cost;
    if (criterion == Criterion::ei)
        return expected_gain(gain, deviation);
    if (criterion == Criterion::poi)
        return normal_below(gain / deviation);
    if (criterion == Criterion::lcb)
        return context.exploration * deviation - mean_cost;
    const double logarithm =
        (static_cast<double>(context.parameters) / 2 + 2) * std::log(context.evaluations) +
        std::log(std::numbers::pi * std::numbers::pi / (3 * context.exploration));
    return std::sqrt(2 * std::max(logarithm, 0.0)) * deviation - mean_cost;
}

double Portfolio::Member::cost() const
{
    return weights > 0 ? weighted_costs / weights : std::numeric_limits<double>::infinity();
}

Portfolio::Portfolio(const std::vector<Criterion>& criteria, Rule rule) : rule_(rule)
{
    for (const Criterion criterion : criteria)
        members_.push_back({criterion});
}

std::vector<Criterion> Portfolio::active() const
{
    std::vector<Criterion> criteria(members_.size());
    std::ranges::transform(members_, criteria.begin(), &Member::criterion);
    return criteria;
}

void Portfolio::credit(Criterion criterion, double cost)
{
    const double discount = rule_ == Rule::drop_colliding ? 0.65 : 0.95;
    for (Member& member : members_) {
        if (member.criterion == criterion) {
            member.weighted_costs = discount * member.weighted_costs + cost;
            member.weights = discount * member.weights + 1;
        }
    }
}

void Portfolio::end_round(const std::vector<std::size_t>& nominees)
{
    if (rule_ == Rule::drop_colliding)
        drop_colliding(nominees);
    else if (rule_ == Rule::drop_lagging)
        drop_lagging();
}

void Portfolio::drop_colliding(const std::vector<std::size_t>& nominees)
{
    std::vector<Criterion> losers;
    for (std::size_t later = 0; later < members_.size(); ++later) {
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
            const Member& one = members_[earlier];
            const Member& other = members_[later];
            int& rounds = collisions_[static_cast<int>(one.criterion)][static_cast<int>(other.criterion)];
            rounds = nominees[earlier] == nominees[later] ? rounds + 1 : 0;
            if (rounds >= decisive_rounds)
                losers.push_back(other.cost() < one.cost() ? one.criterion : other.criterion);
        }
    }
    std::erase_if(members_,
                  [&](const Member& member) { return std::ranges::count(losers, member.criterion) > 0; });
}

void Portfolio::drop_lagging()
{
    double mean = 0;
    for (const Member& member : members_)
        mean += member.cost() / static_cast<double>(members_.size());
    if (!std::isfinite(mean))
        return;
    const double margin = 0.1 * std::abs(mean);
    for (Member& member : members_) {
        member.behind = member.cost() > mean + margin ? member.behind + 1 : 0;
        member.ahead = member.cost() < mean - margin ? member.ahead + 1 : 0;
    }
    const Member best = *std::ranges::min_element(members_, {}, &Member::cost);
    std::erase_if(members_, [&](const Member& member) {
        return member.criterion != best.criterion &&
               (best.ahead >= decisive_rounds || member.behind >= decisive_rounds);
    });
}

}  // namespace hone::detail
