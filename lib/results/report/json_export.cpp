#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "results/report/comparison.hpp"
#include "results/report/export.hpp"
#include "results/store/encoding.hpp"

namespace hone::detail {
namespace {

Json subject_json(const ProblemInfo& problem)
{
    return {{"campaign", problem.name},
            {"device", encode(problem.device)},
            {"variables", json_of(problem.variables)}};
}

Json best_json(const std::optional<Winner>& winner)
{
    if (!winner)
        return nullptr;
    return {{"config", json_of(winner->config)},
            {"time_ms", winner->time_ms},
            {"interval_ms", {winner->interval_ms.low, winner->interval_ms.high}},
            {"verified", winner->verified},
            {"provisional", winner->provisional},
            {"doubts", winner->doubts},
            {"metrics", json_of(winner->metrics)}};
}

Json stored_result_json(const StoredResult& result)
{
    const Outcome& outcome = result.outcome;
    return {{"config", json_of(result.config)},
            {"status", to_string(outcome.status)},
            {"verified", outcome.verified && outcome.is_ok()},
            {"time_ms", outcome.is_ok() ? Json(outcome.time_ms) : Json()},
            {"samples_ms", outcome.samples_ms},
            {"metrics", json_of(outcome.metrics)},
            {"observed", json_of(outcome.observed)},
            {"kernels", encode(outcome.kernels)},
            {"message", outcome.message},
            {"run", result.run}};
}

Json entry_json(const WinnerEntry& entry)
{
    Json document = subject_json(entry.problem);
    document["best"] = best_json(entry.winner);
    document["ties"] = Json::array();
    if (entry.winner)
        for (const Configuration& tie : entry.winner->ties)
            document["ties"].push_back(json_of(tie));
    return document;
}

}  // namespace

std::string format_best_json(const std::vector<WinnerEntry>& entries,
                             const std::vector<std::vector<StoredResult>>& fronts)
{
    Json list = Json::array();
    for (std::size_t i = 0; i < entries.size(); ++i) {
        list.push_back(entry_json(entries[i]));
        for (const StoredResult& result : fronts.at(i)) {
            Json& member = list.back()["pareto_front"].emplace_back(stored_result_json(result));
            const bool provisional = is_provisional(entries[i].problem, result.outcome);
            member["verified"] = result.outcome.verified && !provisional;
            member["provisional"] = provisional;
        }
    }
    return dump(list.size() == 1 ? list.front() : list, 2) + '\n';
}

std::string format_json(const std::vector<ProblemRecord>& records)
{
    // Written a result at a time: a tree of all of them would take ten times the memory of the text.
    std::vector<std::string> documents;
    for (const ProblemRecord& record : records) {
        std::string text = dump(entry_json({record.info, winner_of(record)}));
        text.pop_back();
        text += ",\"results\":[";
        for (const StoredResult& result : record.results)
            text.append(&result == record.results.data() ? "\n" : ",\n")
                .append(dump(stored_result_json(result)));
        documents.push_back(text + "\n]}");
    }
    return "[" + join(documents, ",\n") + "]\n";
}

std::string format_comparison_json(const std::vector<Comparison>& comparisons, double margin)
{
    Json list = Json::array();
    for (const Comparison& comparison : comparisons) {
        Json item = subject_json(comparison.problem());
        item["change"] = to_string(comparison.change);
        item["ratio"] = comparison.ratio ? Json(*comparison.ratio) : Json();
        item["measure"] = comparison.measure.name;
        item["old_device"] = comparison.before ? encode(comparison.before->problem.device) : Json();
        item["old"] = comparison.before ? best_json(comparison.before->winner) : Json();
        item["new"] = comparison.after ? best_json(comparison.after->winner) : Json();
        item["differences"] = comparison.differences;
        list.push_back(std::move(item));
    }
    const bool regressed = std::ranges::any_of(comparisons, &Comparison::is_regression);
    return dump({{"margin", margin}, {"regressed", regressed}, {"comparisons", list}}, 2) + '\n';
}

std::string format_runs_json(const std::vector<ListedRun>& runs)
{
    Json list = Json::array();
    for (const auto& [run, problem] : runs) {
        Json item{{"run", run.id},          {"label", run.label.empty() ? Json() : Json(run.label)},
                  {"started", run.started}, {"strategy", run.strategy},
                  {"seed", run.seed},       {"evaluated", run.result_count}};
        item.update(subject_json(problem));
        list.push_back(std::move(item));
    }
    return dump(list, 2) + '\n';
}

}  // namespace hone::detail
