#include "report/comparison.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "store/encoding.hpp"

namespace hone::detail {
namespace {

Change change_between(const std::optional<Winner>& before, const std::optional<Winner>& after, double margin)
{
    if (!after)
        return before ? Change::broken : Change::failing;
    if (!before)
        return Change::fixed;
    if (before->interval_ms.overlaps(after->interval_ms))
        return Change::same;
    if (after->time_ms > before->time_ms * (1 + margin))
        return Change::slower;
    return before->time_ms > after->time_ms * (1 + margin) ? Change::faster : Change::same;
}

void judge(Comparison& comparison, double margin)
{
    if (!comparison.is_paired()) {
        comparison.change = comparison.before ? Change::only_old : Change::only_new;
        return;
    }
    const Standing& before = *comparison.before;
    const Standing& after = *comparison.after;
    comparison.change = change_between(before.winner, after.winner, margin);
    if (before.winner && after.winner && before.winner->time_ms > 0)
        comparison.ratio = after.winner->time_ms / before.winner->time_ms;
    comparison.differences = changed_parts(before.problem.identity, after.problem.identity);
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

std::vector<Comparison> compare_standings(const std::vector<Standing>& before,
                                          const std::vector<Standing>& after, double margin)
{
    std::map<std::string, Comparison> by_subject;
    for (const Standing& standing : before)
        by_subject[subject_key(standing.problem)].before = standing;
    for (const Standing& standing : after)
        by_subject[subject_key(standing.problem)].after = standing;

    std::vector<Comparison> comparisons;
    for (auto& [key, comparison] : by_subject) {
        judge(comparison, margin);
        comparisons.push_back(std::move(comparison));
    }
    std::ranges::stable_sort(comparisons, is_listed_before, &Comparison::problem);
    return comparisons;
}

}  // namespace hone::detail
