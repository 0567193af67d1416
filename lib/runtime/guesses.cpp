#include "runtime/guesses.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <tuple>

#include <fmt/format.h>

#include "plan/likeness.hpp"
#include "plan/vendor.hpp"
#include "results/store/encoding.hpp"
#include "runtime/stored_winners.hpp"

namespace hone::detail {

Standings::Standings(std::span<const WinnerEntry> entries, const RoutineKind* routine, std::string name,
                     Device device)
    : routine_(routine), name_(std::move(name)), device_(std::move(device)), currencies_(entries.size())
{
    // A routine's defaults follow the device, so they beat the winner of another architecture.
    const Likeness least = routine != nullptr ? Likeness::same_architecture : Likeness::same_type;
    std::map<std::string, std::size_t> config_numbers;
    for (const WinnerEntry& entry : entries) {
        const ProblemInfo& tuned = entry.problem;
        const Likeness grade = tuned.name == name_ ? likeness(device_, tuned.device) : Likeness::none;
        if (grade < least)
            continue;
        Standing standing{.entry = &entry,
                          .size = SizePoint(with_later_variables(tuned.variables, routine)),
                          .is_same_model = grade >= Likeness::same_model,
                          .is_same_vendor = have_same_vendor(device_, tuned.device)};
        try {
            if (routine != nullptr && routine->coordinates)
                standing.coordinates = routine->coordinates(tuned.variables);
        } catch (const InputError&) {
            continue;  // a user's own campaign with a routine's name
        }
        if (const auto& winner = entry.winner) {
            standing.config_number =
                config_numbers.try_emplace(key_of(winner->config), config_numbers.size()).first->second;
            standing.title = fmt::format("{}, the best of {}", to_string(winner->config), title_of(tuned));
            if (const SelectionRule* rule = entry.rule.get()) {
                standing.place_in_rule =
                    std::ranges::find(rule->configs, winner->config) - rule->configs.begin();
                if (!rules_.contains(rule))
                    rules_.emplace(rule, rule->bind());
            }
        }
        standings_.push_back(std::move(standing));
    }
    std::ranges::sort(standings_, {}, [&](const Standing& standing) {
        const Device& theirs = standing.entry->problem.device;
        const auto [fewer, more] = std::minmax(device_.compute_units, theirs.compute_units);
        return std::tuple(std::abs(device_.compute_capability - theirs.compute_capability),
                          static_cast<double>(more + 1) / static_cast<double>(fewer + 1),
                          device_.driver != theirs.driver, entries.data() - standing.entry);
    });
}

bool Standings::serves(const DispatchRequest& request) const
{
    const auto traits = [](const Device& device) {
        return std::tie(device.name, device.vendor, device.type, device.driver, device.compute_units,
                        device.compute_capability);
    };
    return request.name == name_ && traits(request.device) == traits(device_);
}

Standings::Currency Standings::currency_of(const WinnerEntry& entry) const
{
    if (const auto is_current = has_current_plan(entry, routine_))
        return *is_current ? Currency::same_launch : Currency::outdated;
    const ProblemInfo& tuned = entry.problem;
    try {
        const Named<std::string> present = routine_->make(tuned.variables, device_)->identity();
        return is_same_kernel(present, tuned.identity, true)    ? Currency::same_launch
               : is_same_kernel(present, tuned.identity, false) ? Currency::same_source
                                                                : Currency::outdated;
    } catch (const InputError&) {
        return Currency::outdated;
    }
}

bool Standings::is_current(std::size_t index, const DispatchRequest& request, bool compares_launch) const
{
    const WinnerEntry& entry = *standings_[index].entry;
    if (routine_ == nullptr)
        return request.kernel->has_identity(entry.problem.identity, compares_launch);
    // It costs a routine several plans.
    if (currencies_[index] == Currency::unknown)
        currencies_[index] = currency_of(entry);
    return currencies_[index] >= (compares_launch ? Currency::same_launch : Currency::same_source);
}

Guesses::Guesses(const Standings& standings, const DispatchRequest& request)
    : standings_(standings), request_(request)
{
    if (standings.standings_.empty())
        return;
    const SizePoint size(request.variables);
    const RoutineKind* routine = standings.routine_;
    const std::vector<double> coordinates = routine != nullptr && routine->coordinates
                                                ? routine->coordinates(request.variables)
                                                : std::vector<double>{};
    heap_.reserve(standings.standings_.size());
    for (const Standings::Standing& standing : standings.standings_) {
        const auto [size_distance, is_same_size] = size.compare(standing.size);
        const Place& place = heap_.emplace_back(
            Place{.distance = std::inner_product(coordinates.begin(), coordinates.end(),
                                                 standing.coordinates.begin(), 0.0, std::plus{},
                                                 [](double a, double b) { return std::abs(a - b); }),
                  .match = !standing.is_same_model ? Match::similar_device
                           : is_same_size          ? Match::exact
                                                   : Match::nearest_size,
                  .is_other_vendor = !standing.is_same_vendor,
                  .size_distance = size_distance,
                  .index = heap_.size()});
        if (place.match == Match::exact && (exact_entry_ == nullptr || standing.entry > exact_entry_) &&
            standings.is_current(place.index, request, true))
            exact_entry_ = standing.entry;
    }
    std::ranges::make_heap(heap_, std::greater{});
}

bool Guesses::can_learn_from(const WinnerEntry& entry) const
{
    try {
        return request_.kernel->can_learn_from(entry.problem.variables) ||
               entry.problem.variables == request_.variables;
    } catch (const InputError&) {
        return false;  // a user's own campaign with a routine's name
    }
}

/// Moves the nearest entry for each of the rule's configurations ahead of the heap.
void Guesses::apply_rule(const SelectionRule& rule)
{
    const std::vector<std::size_t> ranking = rule.ranking(standings_.rules_.at(&rule), request_.variables);
    std::vector<Place*> nearest(rule.configs.size() + 1);
    for (Place& place : heap_)
        if (const Standings::Standing& standing = standings_.standings_[place.index];
            standing.entry->rule.get() == &rule && standing.entry->winner)
            if (Place*& best = nearest[standing.place_in_rule]; best == nullptr || place < *best)
                best = &place;
    by_rule_.reserve(ranking.size());
    for (const std::size_t config : ranking | std::views::reverse) {
        if (Place* place = nearest[config]; place != nullptr && !std::exchange(place->is_by_rule, true))
            by_rule_.push_back(*place);
    }
}

std::optional<Guesses::Place> Guesses::next_place()
{
    while (by_rule_.empty() && !heap_.empty()) {
        const Place first = heap_.front();
        const WinnerEntry& entry = *standings_.standings_[first.index].entry;
        // At a size that was tuned, on whatever device, the measurement beats the rule.
        if (entry.rule && entry.winner && first.size_distance > 0 && first.match != Match::exact &&
            !std::exchange(has_applied_rule_, true)) {
            apply_rule(*entry.rule);
            continue;
        }
        std::ranges::pop_heap(heap_, std::greater{});
        heap_.pop_back();
        if (!first.is_by_rule)
            return first;
    }
    if (by_rule_.empty())
        return std::nullopt;
    const Place place = by_rule_.back();
    by_rule_.pop_back();
    return place;
}

std::optional<Guess> Guesses::next()
{
    while (const std::optional<Place> place = next_place()) {
        const Standings::Standing& standing = standings_.standings_[place->index];
        if (!can_learn_from(*standing.entry))
            continue;
        if (standing.entry == exact_entry_ ||
            standings_.is_current(place->index, request_, place->match == Match::exact))
            return Guess{standing.entry, place->match, place->is_by_rule, &standing};
        outdated_.push_back(*place);
    }
    if (outdated_given_ == outdated_.size())
        return std::nullopt;
    const Standings::Standing& standing = standings_.standings_[outdated_[outdated_given_++].index];
    return Guess{standing.entry, Match::outdated, false, &standing};
}

}  // namespace hone::detail
