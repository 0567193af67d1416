#include "results/report/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "plan/pareto.hpp"
#include "results/store/encoding.hpp"

namespace hone::detail {
namespace {

void sort_values(ParameterColumn& column)
{
    std::vector<int> order(column.values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, is_value_before, [&](int i) -> const Value& { return column.values[i]; });
    std::vector<int> place(order.size());
    std::vector<Value> sorted;
    for (const int old : order) {
        place[old] = static_cast<int>(sorted.size());
        sorted.push_back(column.values[old]);
    }
    column.values = std::move(sorted);
    for (int& index : column.indices)
        index = index < 0 ? index : place[index];
}

/// Each number, with its sign, fraction and exponent, becomes '#'. Digits inside a name stay.
std::string without_numbers(std::string_view text)
{
    std::string pattern;
    for (std::size_t i = 0; i < text.size();) {
        const bool follows_name = i > 0 && is_identifier(text.substr(i - 1, 1));
        if (text[i] < '0' || text[i] > '9' || follows_name) {
            pattern += text[i++];
            continue;
        }
        if (pattern.ends_with('-'))
            pattern.pop_back();
        pattern += '#';
        i = std::min(text.find_first_not_of("0123456789.e+-", i), text.size());
    }
    return pattern;
}

}  // namespace

std::vector<ParameterColumn> parameter_columns(const std::vector<StoredResult>& results)
{
    std::vector<ParameterColumn> columns;
    std::vector<std::unordered_map<std::string, int>> known;
    for (std::size_t row = 0; row < results.size(); ++row) {
        for (const auto& [name, value] : results[row].config) {
            const auto at = static_cast<std::size_t>(
                std::ranges::find(columns, name, &ParameterColumn::name) - columns.begin());
            if (at == columns.size()) {
                columns.push_back({.name = name, .indices = std::vector(results.size(), -1)});
                known.emplace_back();
            }
            ParameterColumn& column = columns[at];
            const auto [entry, is_new] =
                known[at].try_emplace(key_of(value), static_cast<int>(column.values.size()));
            if (is_new)
                column.values.push_back(value);
            column.indices[row] = entry->second;
        }
    }
    std::ranges::for_each(columns, sort_values);
    return columns;
}

double importance_of(const ParameterColumn& column, const std::vector<double>& scores)
{
    const bool use_logarithm = std::ranges::none_of(scores, [](double score) { return score <= 0; });
    std::vector<double> sums(column.values.size());
    std::vector<double> counts(column.values.size());
    std::optional<double> origin;  // keeps the sums small, and makes them exactly 0 for equal scores
    double squares = 0;
    for (std::size_t row = 0; row < scores.size(); ++row) {
        if (!std::isfinite(scores[row]) || column.indices[row] < 0)
            continue;
        const double score = use_logarithm ? std::log(scores[row]) : scores[row];
        origin = origin.value_or(score);
        sums[column.indices[row]] += score - *origin;
        counts[column.indices[row]] += 1;
        squares += (score - *origin) * (score - *origin);
    }

    const double count = std::reduce(counts.begin(), counts.end());
    const double total = squares - std::pow(std::reduce(sums.begin(), sums.end()), 2) / count;
    double within = squares;
    double groups = 0;
    for (std::size_t value = 0; value < sums.size(); ++value) {
        if (counts[value] > 0) {
            within -= sums[value] * sums[value] / counts[value];
            groups += 1;
        }
    }
    if (groups < 2 || !(total > 0))
        return 0;
    if (count == groups)
        return 1;
    // Kelley's epsilon squared.
    return std::clamp(1 - (within / (count - groups)) / (total / (count - 1)), 0.0, 1.0);
}

std::vector<double> arrival_times(const std::vector<StoredResult>& results)
{
    std::map<RunId, double> starts;
    for (const StoredResult& result : results)
        starts[result.run] = std::max(starts[result.run], result.at_ms);
    double elapsed_ms = 0;
    for (auto& [run, start] : starts)
        elapsed_ms += std::exchange(start, elapsed_ms);

    std::vector<double> times;
    times.reserve(results.size());
    for (const StoredResult& result : results)
        times.push_back(starts[result.run] + result.at_ms);
    return times;
}

std::vector<const Outcome*> raced_outcomes(const ProblemRecord& record)
{
    std::vector<const Outcome*> outcomes;
    outcomes.reserve(record.results.size());
    for (const StoredResult& result : record.results) {
        const auto raced = std::ranges::find(record.ranking, result.config, &Finalist::config);
        outcomes.push_back(raced != record.ranking.end() ? &raced->outcome : &result.outcome);
    }
    return outcomes;
}

std::vector<std::size_t> front_of(const ProblemRecord& record)
{
    std::vector<std::vector<double>> costs;
    if (record.info.objectives.size() > 1)
        for (const Outcome* outcome : raced_outcomes(record))
            costs.push_back(outcome->costs);
    return pareto_front(costs);
}

std::string headline_of(std::string_view message)
{
    constexpr std::size_t longest = 200;
    std::string_view line = trim(message);
    if (const std::size_t error = line.find("error: "); error != std::string_view::npos) {
        line = line.substr(error + 7);
        line = line.substr(0, line.find('\n'));
        // PoCL puts the place after the word, and names another temporary file each time.
        if (const std::size_t place_end = line.find(": "); line.starts_with('/') && place_end != line.npos)
            line.remove_prefix(place_end + 2);
    }
    line = trim(line.substr(0, line.find('\n')));
    return line.size() > longest ? std::string(line.substr(0, longest)) + "..." : std::string(line);
}

std::string placed_headline_of(std::string_view message)
{
    std::string headline = headline_of(message);
    const std::size_t error = message.find("error: ");
    if (error == std::string_view::npos)
        return headline;
    // Clang writes "place: error: text", and PoCL "error: place: text".
    const std::size_t line_start = message.rfind('\n', error) + 1;
    const std::string_view rest = message.substr(line_start == error ? error + 7 : line_start);
    const std::string_view place = rest.substr(0, std::min(rest.find(": "), rest.find('\n')));
    const bool has_line = contains(place, ":") && place.find_last_of("0123456789") + 1 == place.size();
    if (!has_line || headline.starts_with(place) || place.starts_with('<') || contains(place, "/tempfile_"))
        return headline;
    return std::string(place) + ": " + headline;
}

std::vector<FailureGroup> group_failures(const std::vector<StoredResult>& results)
{
    std::vector<FailureGroup> groups;
    std::map<std::pair<Status, std::string>, std::size_t> places;
    for (std::size_t row = 0; row < results.size(); ++row) {
        const Outcome& outcome = results[row].outcome;
        if (outcome.is_ok())
            continue;
        const std::string headline = headline_of(outcome.message);
        const auto [entry, is_new] =
            places.try_emplace({outcome.status, without_numbers(headline)}, groups.size());
        if (is_new)
            groups.push_back({outcome.status, headline, {}});
        groups[entry->second].results.push_back(row);
    }
    std::ranges::stable_sort(groups, std::greater{},
                             [](const FailureGroup& group) { return group.results.size(); });
    return groups;
}

}  // namespace hone::detail
