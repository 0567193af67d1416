#include "results/report/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "plan/likeness.hpp"
#include "results/store/encoding.hpp"

namespace hone::detail {
namespace {

std::optional<double> measure_of(const Winner& winner, const std::string& name)
{
    return value_of({.time_ms = winner.time_ms, .metrics = winner.metrics}, name);
}

void compare_winners(const Winner& before, const Winner& after, double margin, Comparison& comparison)
{
    const bool has_times = measure_of(before, "time") && measure_of(after, "time");
    if (!has_times) {
        const auto& objectives = (measure_of(after, "time") ? before : after).problem.objectives;
        comparison.measure = objectives.empty() ? Objective{} : objectives.front();
    }
    const auto old_value = measure_of(before, comparison.measure.name);
    const auto new_value = measure_of(after, comparison.measure.name);
    if (!old_value || !new_value)
        throw InputError(fmt::format("{} cannot be compared: one side has no time, and the other no '{}'",
                                     title_of(after.problem), comparison.measure.name));
    if (*old_value > 0)
        comparison.ratio = *new_value / *old_value;
    if (has_times && before.interval_ms.overlaps(after.interval_ms))
        return;
    if (std::abs(*new_value - *old_value) > margin * std::min(std::abs(*old_value), std::abs(*new_value)))
        comparison.change =
            (*new_value > *old_value) == comparison.measure.maximize ? Change::faster : Change::slower;
}

void judge(Comparison& comparison, double margin)
{
    if (!comparison.is_paired()) {
        comparison.change = comparison.before ? Change::only_old : Change::only_new;
        return;
    }
    const WinnerEntry& before = *comparison.before;
    const WinnerEntry& after = *comparison.after;
    if (before.winner && after.winner)
        compare_winners(*before.winner, *after.winner, margin, comparison);
    else
        comparison.change = before.winner ? Change::broken : after.winner ? Change::fixed : Change::failing;
    comparison.differences = changed_parts(before.problem.identity, after.problem.identity);
    if (likeness(before.problem.device, after.problem.device) < Likeness::same_model)
        comparison.differences.emplace_back("device");
    if (before.problem.device.driver != after.problem.device.driver)
        comparison.differences.emplace_back("driver");
}

}  // namespace

std::string_view to_string(Change change)
{
    constexpr std::array<std::string_view, 8> names{"same",  "faster",  "slower",   "broken",
                                                    "fixed", "failing", "only_old", "only_new"};
    return names.at(static_cast<std::size_t>(change));
}

std::vector<Comparison> compare_entries(const std::vector<WinnerEntry>& before,
                                        const std::vector<WinnerEntry>& after, double margin,
                                        bool across_devices)
{
    std::map<std::string, Comparison> by_subject;
    const auto place = [&](const WinnerEntry& entry, std::optional<WinnerEntry> Comparison::* side) {
        ProblemInfo subject = entry.problem;
        if (across_devices)
            subject.device = {};
        std::optional<WinnerEntry>& taken = by_subject[subject_key(subject)].*side;
        if (taken && subject_key(taken->problem) != subject_key(entry.problem))
            throw InputError(
                fmt::format("the {0} side has {1}, and also results on {2}; choose one with --{0}-device",
                            side == &Comparison::before ? "old" : "new", title_of(taken->problem),
                            entry.problem.device.name));
        taken = entry;
    };
    for (const WinnerEntry& entry : before)
        place(entry, &Comparison::before);
    for (const WinnerEntry& entry : after)
        place(entry, &Comparison::after);

    std::vector<Comparison> comparisons;
    for (auto& [key, comparison] : by_subject) {
        judge(comparison, margin);
        comparisons.push_back(std::move(comparison));
    }
    std::ranges::stable_sort(comparisons, is_listed_before, &Comparison::problem);
    return comparisons;
}

}  // namespace hone::detail
