#include "search/sizes/shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "base/vector_of.hpp"
#include "search/sizes/loss_table.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t min_shared_sizes = 6;
constexpr double min_shared_space = 48;

constexpr std::size_t shortlist_length = 16;
/// The winners of this many sizes are tried wherever they lie, so that an export can compare them everywhere.
constexpr std::size_t max_consulted_sizes = 32;
/// A configuration's promise at a size is the least, over other sizes, of its loss there and this for each
/// unit of distance.
constexpr double loss_per_distance = 0.03;

/// The first, and then each time the one that is furthest from those so far. The ends of a range come early,
/// which matters: a climb from one end seldom finds what wins at the other. Two of 32 sizes, and eight of
/// 400.
std::vector<std::size_t> sizes_to_search(const std::vector<SizePoint>& points,
                                         const std::vector<std::size_t>& sizes)
{
    const auto count = static_cast<std::size_t>(std::max(2.0, std::round(0.4 * std::sqrt(sizes.size()))));
    std::vector<std::size_t> chosen{sizes[0]};
    std::vector<double> gaps(sizes.size(), ruled_out);
    while (chosen.size() < count) {
        for (std::size_t i = 0; i < sizes.size(); ++i)
            gaps[i] = std::min(gaps[i], points[sizes[i]].compare(points[chosen.back()]).distance);
        chosen.push_back(sizes[std::ranges::max_element(gaps) - gaps.begin()]);
    }
    return chosen;
}

class Shortlist : public Strategy {
public:
    Shortlist(Space space, std::deque<ValueIndices> first, std::function<std::unique_ptr<Strategy>()> full)
        : space_(std::move(space)), waiting_(std::move(first)), make_full_(std::move(full))
    {
    }

    std::vector<ValueIndices> ask(std::size_t count) override
    {
        std::vector<ValueIndices> configs = take(count);
        if (configs.empty() && in_flight_.empty() && !full_) {
            if (best_)
                climb();
            else
                give_up();
            configs = take(count);
        }
        return full_ ? full_->ask(count) : configs;
    }

    void tell(const ValueIndices& config, const Outcome& outcome) override
    {
        if (full_)
            return full_->tell(config, outcome);
        in_flight_.erase(config);
        told_.insert_or_assign(config, outcome);
        if (!outcome.costs.empty() && (!best_ || outcome.costs < told_.at(*best_).costs))
            best_ = config;
    }

private:
    std::vector<ValueIndices> take(std::size_t count)
    {
        std::vector<ValueIndices> configs;
        for (; !waiting_.empty() && configs.size() < count; waiting_.pop_front())
            if (!told_.contains(waiting_.front()) && in_flight_.insert(waiting_.front()).second)
                configs.push_back(waiting_.front());
        return configs;
    }

    void climb()
    {
        std::ranges::move(space_.neighbours(best_.value(), Neighbourhood::hamming),
                          std::back_inserter(waiting_));
    }

    void give_up()
    {
        full_ = make_full_();
        for (const auto& [config, outcome] : told_)
            full_->tell(config, outcome);
    }

    Space space_;
    std::deque<ValueIndices> waiting_;
    std::function<std::unique_ptr<Strategy>()> make_full_;
    std::set<ValueIndices> in_flight_;
    std::map<ValueIndices, Outcome> told_;
    std::optional<ValueIndices> best_;
    std::unique_ptr<Strategy> full_;
};

}  // namespace

SharedSizes::SharedSizes(const std::vector<Variables>& sizes)
    : points_(vector_of(sizes, [](const Variables& size) { return SizePoint(size); })),
      parts_(sizes.size(), Part::alone)
{
    std::vector<std::vector<std::size_t>> kinds;
    for (std::size_t size = 0; size < sizes.size(); ++size) {
        const auto kind = std::ranges::find_if(kinds, [&](const std::vector<std::size_t>& others) {
            return points_[size].compare(points_[others[0]]).distance < other_kind_distance;
        });
        (kind != kinds.end() ? *kind : kinds.emplace_back()).push_back(size);
    }
    for (const std::vector<std::size_t>& kind : kinds) {
        if (kind.size() < min_shared_sizes)
            continue;
        for (const std::size_t size : kind)
            parts_[size] = Part::follows;
        for (const std::size_t size : sizes_to_search(points_, kind))
            parts_[size] = Part::leads;
    }
}

bool SharedSizes::is_shared(std::size_t size, const Space& space) const
{
    return parts_[size] != Part::alone && space.count() > min_shared_space;
}

void SharedSizes::learn(std::size_t size, const Space& space, const std::vector<Trial>& trials)
{
    std::vector<std::pair<Configuration, double>> losses;
    for (const Trial& trial : trials)
        if (!trial.outcome.costs.empty())
            losses.emplace_back(space.values(trial.config), trial.outcome.costs[0]);
    if (losses.empty())
        return;
    std::ranges::stable_sort(losses, {}, &decltype(losses)::value_type::second);
    for (const double best = losses[0].second; auto& [config, loss] : losses)
        loss = loss_of(loss, best);
    learnt_.push_back({size, std::move(losses)});
}

std::unique_ptr<Strategy> SharedSizes::shortlist_for(std::size_t size, const Space& space,
                                                     std::function<std::unique_ptr<Strategy>()> full) const
{
    if (!is_shared(size, space) || parts_[size] == Part::leads)
        return nullptr;
    std::vector<std::pair<double, const Learnt*>> near;
    for (const Learnt& other : learnt_)
        if (const double distance = points_[size].compare(points_[other.size]).distance;
            distance < other_kind_distance)
            near.emplace_back(distance, &other);
    std::ranges::sort(near);

    std::map<ValueIndices, double> promises;
    std::deque<ValueIndices> first;
    for (std::size_t rank = 0; const auto& [distance, other] : near) {
        if (++rank > max_consulted_sizes && parts_[other->size] != Part::leads)
            continue;
        for (const auto& [values, loss] : other->losses) {
            const std::optional<ValueIndices> config = space.find(values);
            if (!config || !space.is_valid(*config))
                continue;
            double& promise = promises.try_emplace(*config, ruled_out).first->second;
            promise = std::min(promise, loss + loss_per_distance * distance);
            if (loss == 0)
                first.push_back(*config);
        }
    }
    if (promises.size() < shortlist_length)
        return nullptr;
    std::vector<std::pair<ValueIndices, double>> best(shortlist_length);
    const auto promise_of = [](const auto& entry) { return entry.second; };
    std::ranges::partial_sort_copy(promises, best, {}, promise_of, promise_of);
    for (const auto& [config, promise] : best | std::views::reverse)
        first.push_front(config);
    return std::make_unique<Shortlist>(space, std::move(first), std::move(full));
}

}  // namespace hone::detail
