#include "cli/replay_results.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/table.hpp"
#include "base/text.hpp"

namespace hone::cli {
namespace {

using detail::Json;
using detail::MeanScore;

constexpr std::uint64_t whole_run = std::numeric_limits<std::uint64_t>::max();

MeanScore score_at(const ReplaySeries& series, std::uint64_t mark)
{
    std::vector<double> scores;
    scores.reserve(series.runs.size());
    for (const ReplayRun& run : series.runs)
        scores.push_back(
            series.problem->score({run.order.data(), std::min<std::size_t>(mark, run.order.size())}));
    return detail::mean_over_runs(scores);
}

MeanScore score_at(std::span<const ReplaySeries> group, std::uint64_t mark)
{
    std::vector<MeanScore> scores;
    for (const ReplaySeries& series : group)
        scores.push_back(score_at(series, mark));
    return detail::mean_over_recordings(scores);
}

double mean_simulated_ms(const ReplaySeries& series)
{
    double sum = 0;
    for (const ReplayRun& run : series.runs)
        sum += run.simulated_ms;
    return sum / static_cast<double>(series.runs.size());
}

bool is_single(const ReplayResults& results)
{
    return results.by_strategy.size() == 1 && results.by_strategy[0].size() == 1;
}

/// The marks, and the runs' end unless that is the last of them.
std::vector<std::uint64_t> score_columns(const ReplayResults& results)
{
    std::vector<std::uint64_t> columns = results.marks;
    for (const auto& group : results.by_strategy)
        for (const ReplaySeries& series : group)
            for (const ReplayRun& run : series.runs)
                if (columns.empty() || (columns.back() != whole_run && columns.back() != run.order.size()))
                    columns.push_back(whole_run);
    return columns;
}

std::vector<std::string> score_row(const std::string& label, std::span<const ReplaySeries> group,
                                   const std::vector<std::uint64_t>& columns)
{
    std::vector<std::string> row{group[0].strategy, label};
    for (const std::uint64_t mark : columns) {
        const MeanScore score = score_at(group, mark);
        row.push_back(fmt::format("{:.3f}", score.mean) +
                      (score.standard_error ? fmt::format(" +-{:.3f}", *score.standard_error) : ""));
    }
    double simulated_ms = 0;
    double wall_ms = 0;
    for (const ReplaySeries& series : group) {
        simulated_ms += mean_simulated_ms(series);
        wall_ms += series.wall_ms / static_cast<double>(series.runs.size());
    }
    for (const double total : {simulated_ms, wall_ms})
        row.push_back(detail::format_duration(total / static_cast<double>(group.size())));
    return row;
}

std::string score_table(const ReplayResults& results)
{
    const std::vector<std::uint64_t> columns = score_columns(results);
    std::vector<std::vector<std::string>> rows{{"strategy", "recording"}};
    for (const std::uint64_t mark : columns)
        rows[0].push_back(mark == whole_run ? "at the end" : fmt::format("N = {}", mark));
    rows[0].insert(rows[0].end(), {"simulated", "real"});
    for (const auto& group : results.by_strategy)
        for (const ReplaySeries& series : group)
            rows.push_back(score_row(series.file, {&series, 1}, columns));
    for (const auto& group : results.by_strategy)
        if (group.size() > 1)
            rows.push_back(score_row("mean", group, columns));
    const std::size_t count = results.by_strategy[0][0].runs.size();
    return fmt::format("Score after N evaluations, where 1 is the recording's best{}:\n",
                       count > 1 ? fmt::format("; means of {} runs with standard errors", count) : "") +
           detail::format_table(rows);
}

std::string describe_result(const detail::ReplayProblem& problem, const detail::ValueIndices& config)
{
    std::string text = to_string(problem.space().values(config));
    for (const Objective& objective : problem.info().objectives) {
        const double value = detail::value_of(problem.outcome(config), objective.name).value();
        text += "  " + (objective.name == "time" ? detail::format_duration(value)
                                                 : objective.name + " " + detail::format_number(value));
    }
    return text + "\n";
}

std::string describe_run(const detail::ReplayProblem& problem, const ReplayRun& run)
{
    std::string text =
        fmt::format("Tried {} of {:.0f} configurations.\n", run.order.size(), problem.space().count());
    text += run.best ? "Best: " + describe_result(problem, *run.best) : "None of them is good.\n";
    if (!run.pareto_front.empty())
        text += "Pareto front:\n";
    for (const detail::ValueIndices& config : run.pareto_front)
        text += "  " + describe_result(problem, config);
    return text;
}

Json result_json(const detail::ReplayProblem& problem, const detail::ValueIndices& config)
{
    const detail::Outcome& outcome = problem.outcome(config);
    Metrics metrics = outcome.observed;
    for (const auto& [name, value] : outcome.metrics)
        metrics.set(name, value);
    return {{"config", detail::json_of(problem.space().values(config))},
            {"time_ms", outcome.time_ms},
            {"metrics", detail::json_of(metrics)}};
}

Json run_json(const detail::ReplayProblem& problem, const ReplayRun& run)
{
    Json order = Json::array();
    for (const detail::ValueIndices& config : run.order)
        order.push_back(detail::json_of(problem.space().values(config)));
    Json json{{"seed", run.seed}};
    json["order"] = std::move(order);
    json["best"] = run.best ? result_json(problem, *run.best) : Json();
    json["score"] = problem.score(run.order);
    json["simulated_ms"] = run.simulated_ms;
    if (problem.info().objectives.size() > 1) {
        Json& front = json["pareto_front"] = Json::array();
        for (const detail::ValueIndices& config : run.pareto_front)
            front.push_back(result_json(problem, config));
    }
    return json;
}

Json scores_json(std::span<const ReplaySeries> group, const std::vector<std::uint64_t>& marks)
{
    Json scores = Json::object();
    const auto add = [&](const std::string& name, std::uint64_t mark) {
        const MeanScore score = score_at(group, mark);
        scores[name] = {{"mean", score.mean},
                        {"standard_error", score.standard_error ? Json(*score.standard_error) : Json()}};
    };
    for (const std::uint64_t mark : marks)
        add(std::to_string(mark), mark);
    add("end", whole_run);
    return scores;
}

Json series_json(const ReplaySeries& series, const std::vector<std::uint64_t>& marks)
{
    return {{"recording", series.file},
            {"strategy", series.strategy},
            {"space", {{"valid", static_cast<std::uint64_t>(series.problem->space().count())}}},
            {"scores", scores_json({&series, 1}, marks)},
            {"mean_simulated_ms", mean_simulated_ms(series)},
            {"wall_ms", series.wall_ms},
            {"cpu_ms", series.cpu_ms}};
}

}  // namespace

std::string replay_text(const ReplayResults& results)
{
    const ReplaySeries& first = results.by_strategy[0][0];
    const bool is_one_run = is_single(results) && first.runs.size() == 1;
    return (is_one_run ? describe_run(*first.problem, first.runs[0]) + "\n" : "") + score_table(results);
}

std::string replay_json(const ReplayResults& results)
{
    if (is_single(results)) {
        const ReplaySeries& series = results.by_strategy[0][0];
        Json json = series_json(series, results.marks);
        Json& runs = json["runs"] = Json::array();
        for (const ReplayRun& run : series.runs)
            runs.push_back(run_json(*series.problem, run));
        return detail::dump(json);
    }
    Json strategies = Json::array();
    for (const auto& group : results.by_strategy) {
        Json recordings = Json::array();
        for (const ReplaySeries& series : group)
            recordings.push_back(series_json(series, results.marks));
        strategies.push_back({{"strategy", group[0].strategy},
                              {"scores", scores_json(group, results.marks)},
                              {"recordings", std::move(recordings)}});
    }
    return detail::dump({{"strategies", std::move(strategies)}});
}

}  // namespace hone::cli
