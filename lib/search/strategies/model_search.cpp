#include "search/strategies/model_search.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "search/strategies/merit.hpp"

namespace hone::detail {
namespace {

/// The model's cost grows with the cube of these two together.
constexpr std::size_t max_observations = 256;
constexpr std::size_t max_in_flight = 64;

/// A parameter with more values offers only its nearest and some random ones as neighbours.
constexpr std::uint32_t max_alternatives = 32;
constexpr std::size_t max_neighbours = 128;

/// How many prospects are returned, and looked at again the next time.
constexpr std::size_t shortlist_size = 32;

bool is_no_worse(const std::vector<double>& costs, const std::vector<double>& other)
{
    return other.empty() || std::ranges::equal(costs, other, std::less_equal{});
}

}  // namespace

std::optional<ValueIndices> ModelSearch::propose()
{
    std::optional<ValueIndices> config = choose();
    if (!config || is_visited(*config))
        config = random_unvisited();
    if (config) {
        if (in_flight_.size() == max_in_flight)
            in_flight_.erase(in_flight_.begin());
        in_flight_.push_back({.config = *config});
    }
    return config;
}

void ModelSearch::learn(const ValueIndices& config, const std::vector<double>& costs)
{
    std::erase_if(in_flight_, [&](const Observation& pending) { return pending.config == config; });
    if (observations_.size() == max_observations)
        forget_one();
    observations_.push_back({.config = config, .costs = costs});
    has_success_ |= !costs.empty();
    ++unadapted_count_;
}

// The worse of two older results goes, so the best stay, and so does some memory of where not to look.
void ModelSearch::forget_one()
{
    const std::size_t older = observations_.size() * 3 / 4;
    const std::size_t one = random().below(older);
    const std::size_t other = (one + 1 + random().below(older - 1)) % older;
    const auto betters = [this](std::size_t index) {
        return std::ranges::count_if(observations_, [&](const Observation& observation) {
            return is_no_worse(observation.costs, observations_[index].costs);
        });
    };
    observations_.erase(observations_.begin() + (betters(one) > betters(other) ? one : other));
}

// Not done on arrival: a resumed run tells many results that are forgotten before the first fit.
void ModelSearch::encode_all()
{
    for (auto* group : {&observations_, &in_flight_})
        for (Observation& observation : *group)
            if (observation.point.empty())
                observation.point = encode(observation.config);
}

void ModelSearch::fit(GaussianProcess& model, std::span<const float> targets, bool adapts)
{
    encode_all();
    std::vector<const FeaturePoint*> points;
    for (const auto* group : {&observations_, &in_flight_})
        for (const Observation& observation : *group)
            points.push_back(&observation.point);
    // The more results there are, the less one more changes the kernel, and the more a step costs.
    const std::size_t results_each_step = 1 + targets.size() / 64;
    const std::size_t steps = adapts ? std::min<std::size_t>(unadapted_count_ / results_each_step, 12) : 0;
    unadapted_count_ %= results_each_step;
    for (std::size_t step = 0; step < steps; ++step) {
        model.condition({points.data(), targets.size()}, targets);
        model.adapt();
    }
    model.condition(points, targets);
}

std::vector<float> ModelSearch::merits(std::size_t objective) const
{
    std::vector<std::optional<double>> costs;
    costs.reserve(observations_.size());
    for (const Observation& observation : observations_)
        costs.push_back(objective < observation.costs.size() ? std::optional(observation.costs[objective])
                                                             : std::nullopt);
    return merits_of(costs);
}

void ModelSearch::add_neighbours(const ValueIndices& centre, std::vector<ValueIndices>& found)
{
    std::vector<std::pair<std::size_t, std::uint32_t>> changes;
    for (const std::size_t parameter : free_parameters()) {
        const auto size = static_cast<std::uint32_t>(space().parameters()[parameter].values.size());
        for (std::uint32_t step = 1; step < std::min(size, max_alternatives); ++step) {
            std::uint64_t offset = step % 2 == 1 ? (step + 1) / 2 : size - step / 2;
            if (size > max_alternatives && step > max_alternatives / 4)
                offset = random().below(size);
            changes.emplace_back(parameter, static_cast<std::uint32_t>((centre[parameter] + offset) % size));
        }
    }
    if (changes.size() > max_neighbours) {
        random().shuffle(changes);
        changes.resize(max_neighbours);
    }
    ValueIndices neighbour = centre;
    for (const auto& [parameter, value] : changes) {
        neighbour[parameter] = value;
        if (space().is_valid(neighbour))
            found.push_back(neighbour);
        neighbour[parameter] = centre[parameter];
    }
}

std::vector<ValueIndices> ModelSearch::starting_points(std::span<const float> merits, const Reach& reach)
{
    std::vector<ValueIndices> found(reach.suggestions.begin(), reach.suggestions.end());
    std::vector<std::size_t> ranking(merits.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::stable_sort(ranking, std::greater{}, [&](std::size_t index) { return merits[index]; });
    ranking.resize(std::min<std::size_t>(ranking.size(), reach.is_local ? 1 : 3));
    for (const std::size_t index : ranking)
        add_neighbours(observations_[index].config, found);
    if (!reach.is_local) {
        for (int i = 0; i < 128; ++i)
            found.push_back(space().sample(random()));
        found.insert(found.end(), runners_up_.begin(), runners_up_.end());
    }
    return found;
}

std::vector<ModelSearch::Prospect> ModelSearch::explore(const GaussianProcess& model,
                                                        std::span<const float> merits,
                                                        const Acquisition& acquisition, const Reach& reach)
{
    std::vector<Prospect> prospects;
    std::unordered_set<ValueIndices, ValueIndicesHash> seen(1024);
    const auto appraise = [&](std::vector<ValueIndices> configs) {
        const std::size_t first = prospects.size();
        for (ValueIndices& config : configs) {
            if (!is_visited(config) && seen.insert(config).second) {
                FeaturePoint point = encode(config);
                prospects.push_back({.config = std::move(config), .point = std::move(point)});
            }
        }
        std::vector<const FeaturePoint*> points;
        for (std::size_t i = first; i < prospects.size(); ++i)
            points.push_back(&prospects[i].point);
        const std::vector<Prediction> predictions = model.predict(points);
        for (std::size_t i = first; i < prospects.size(); ++i) {
            prospects[i].prediction = predictions[i - first];
            prospects[i].worth = acquisition(prospects[i]);
        }
    };
    appraise(starting_points(merits, reach));

    const auto best = [&] { return std::ranges::max_element(prospects, {}, &Prospect::worth); };
    for (int climb = 0; climb < 3 && !reach.is_local && !prospects.empty(); ++climb) {
        const double before = best()->worth;
        std::vector<ValueIndices> neighbours;
        add_neighbours(best()->config, neighbours);
        appraise(std::move(neighbours));
        if (best()->worth <= before)
            break;
    }

    // Ties go by position, so that the order does not depend on the standard library.
    std::ranges::stable_sort(prospects, std::greater{}, &Prospect::worth);
    prospects.resize(std::min(prospects.size(), shortlist_size));
    if (!reach.is_local) {
        runners_up_.clear();
        for (const Prospect& prospect : prospects)
            runners_up_.push_back(prospect.config);
    }
    return prospects;
}

std::optional<ValueIndices> ModelSearch::spread_out(const std::function<double(const ValueIndices&)>& penalty)
{
    const auto others = static_cast<double>(1 + observations_.size() + in_flight_.size());
    std::optional<ValueIndices> best;
    double least = 0;
    for (int attempt = 0; attempt < 64; ++attempt) {
        std::optional<ValueIndices> config = random_unvisited();
        if (!config)
            break;
        std::size_t shared = 0;
        for (const auto* group : {&observations_, &in_flight_})
            for (const Observation& other : *group)
                for (const std::size_t parameter : free_parameters())
                    shared += other.config[parameter] == (*config)[parameter] ? 1 : 0;
        const double cost = static_cast<double>(shared) / others + (penalty ? penalty(*config) : 0);
        if (!best || cost < least) {
            best = std::move(config);
            least = cost;
        }
    }
    return best;
}

}  // namespace hone::detail
