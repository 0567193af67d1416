#include <cmath>
#include <limits>
#include <set>
#include <unordered_map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "results/report/analysis.hpp"
#include "results/report/escape.hpp"
#include "results/report/export.hpp"
#include "results/store/encoding.hpp"

namespace hone::detail {

/// The files of page/, and their hashes. tools/embed defines it.
const Named<std::string_view>& page_files();

namespace {

/// Logs are cut so that the page stays small: each at the first limit, and at the second once the page holds
/// the third.
constexpr std::size_t long_log_bytes = 16'384;
constexpr std::size_t short_log_bytes = 160;
constexpr std::size_t all_logs_bytes = 4'000'000;

/// The page's distinct logs, which results refer to by index.
class LogList {
public:
    /// -1 for no log.
    int add(const std::string& log, bool keep_long)
    {
        if (log.empty())
            return -1;
        const auto [entry, is_new] = indices_.try_emplace(log, static_cast<int>(logs_.size()));
        if (is_new) {
            const std::size_t limit = keep_long || bytes_ < all_logs_bytes ? long_log_bytes : short_log_bytes;
            logs_.push_back(clean_text(log.substr(0, limit)) +
                            (log.size() > limit ? "\n[cut here; hone export --format json has it all]" : ""));
            bytes_ += logs_.back().size();
        }
        return entry->second;
    }

    [[nodiscard]] const std::vector<std::string>& logs() const { return logs_; }

private:
    std::unordered_map<std::string_view, int> indices_;
    std::vector<std::string> logs_;
    std::size_t bytes_ = 0;
};

// Names travel in lists, and values as text: a JavaScript object reorders and inherits names, and its numbers
// cannot hold every integer.
Json pairs_of(const Named<Value>& values)
{
    Json pairs = Json::array();
    for (const auto& [name, value] : values)
        pairs.push_back(Json::array({name, value.to_string()}));
    return pairs;
}

std::vector<double> measure_column(const ProblemRecord& record, const std::string& name)
{
    constexpr double missing = std::numeric_limits<double>::quiet_NaN();
    std::vector<double> values;
    values.reserve(record.results.size());
    for (const StoredResult& result : record.results)
        values.push_back(result.outcome.is_ok() ? value_of(result.outcome, name).value_or(missing) : missing);
    return values;
}

Json rounded(std::vector<double> values)
{
    std::ranges::transform(values, values.begin(), six_digits);
    return values;
}

/// The time, the objectives and the metrics.
Json measures_json(const ProblemRecord& record)
{
    std::vector<std::string> names{"time"};
    for (const Objective& objective : record.info.objectives)
        names.push_back(objective.name);
    names.insert(names.end(), record.info.metric_names.begin(), record.info.metric_names.end());
    Json measures = Json::array();
    std::set<std::string> seen;
    for (const std::string& name : names)
        if (seen.insert(name).second)
            measures.push_back({{"name", name}, {"values", rounded(measure_column(record, name))}});
    return measures;
}

Json parameters_json(const ProblemRecord& record, const Objective& objective)
{
    const std::vector<double> scores = measure_column(record, objective.name);
    Json parameters = Json::array();
    for (const ParameterColumn& column : parameter_columns(record.results)) {
        Json values = Json::array();
        for (const Value& value : column.values)
            values.push_back(value.to_string());
        parameters.push_back({{"name", column.name},
                              {"values", values},
                              {"indices", column.indices},
                              {"importance", importance_of(column, scores)}});
    }
    return parameters;
}

Json winner_json(const ProblemRecord& record, const Objective& objective)
{
    const std::optional<Winner> winner = winner_of(record);
    if (!winner)
        return nullptr;
    const auto row = std::ranges::find(record.results, winner->config, &StoredResult::config);
    const Outcome& outcome = record.ranking.empty() ? row->outcome : record.ranking.front().outcome;
    Json metrics = Json::array();
    for (const auto& [name, value] : winner->metrics)
        metrics.push_back(Json::array({name, value}));
    return {{"config", pairs_of(winner->config)},
            {"row", row - record.results.begin()},
            {"time", winner->time_ms},
            {"score", value_of(outcome, objective.name).value_or(std::nan(""))},
            {"low", winner->interval_ms.low},
            {"high", winner->interval_ms.high},
            {"verified", winner->verified},
            {"provisional", winner->provisional},
            {"caveats", caveats_of(*winner)},
            {"defaultTime", winner->default_ms.value_or(std::nan(""))},
            {"kernels", encode(outcome.kernels)},
            {"metrics", metrics}};
}

/// The row of each finalist, and its objectives in the race.
Json raced_json(const ProblemRecord& record)
{
    const std::vector<const Outcome*> outcomes = raced_outcomes(record);
    Json raced = Json::array();
    for (std::size_t row = 0; row < outcomes.size(); ++row) {
        if (outcomes[row] == &record.results[row].outcome)
            continue;
        Json values = Json::array();
        for (const Objective& objective : record.info.objectives)
            values.push_back(six_digits(value_of(*outcomes[row], objective.name).value_or(std::nan(""))));
        raced.push_back({{"row", row}, {"values", values}});
    }
    return raced;
}

Json finalists_json(const Ranking& ranking)
{
    Json finalists = Json::array();
    for (const Finalist& finalist : ranking)
        finalists.push_back({{"config", pairs_of(finalist.config)},
                             {"time", finalist.outcome.time_ms},
                             {"low", finalist.low_ms},
                             {"high", finalist.high_ms},
                             {"isTied", finalist.is_tied},
                             {"isDefault", finalist.is_default}});
    return finalists;
}

Json problem_json(const ProblemRecord& record, LogList& logs)
{
    const ProblemInfo& info = record.info;
    const std::vector<Objective> objectives =
        info.objectives.empty() ? std::vector{Objective{}} : info.objectives;
    Json page{{"campaign", info.name},
              {"variables", pairs_of(info.variables)},
              {"device", info.device.name},
              {"driver", info.device.driver},
              {"space", encode(info.space)},
              {"winner", winner_json(record, objectives.front())},
              {"finalists", finalists_json(record.ranking)},
              {"failures", Json::array()}};
    for (const Objective& objective : objectives)
        page["objectives"].push_back({{"name", objective.name}, {"maximize", objective.maximize}});
    for (const FailureGroup& group : group_failures(record.results)) {
        logs.add(record.results[group.results.front()].outcome.message, page["failures"].size() < 50);
        page["failures"].push_back({{"status", to_string(group.status)},
                                    {"headline", clean_text(placed_headline_of(
                                                     record.results[group.results.front()].outcome.message))},
                                    {"rows", group.results}});
    }

    std::vector<int> statuses;
    std::vector<int> log_indices;
    for (const StoredResult& result : record.results) {
        statuses.push_back(static_cast<int>(result.outcome.status));
        log_indices.push_back(logs.add(result.outcome.message, false));
    }
    const std::vector<std::size_t> front = front_of(record);
    const std::vector<const Outcome*> outcomes = raced_outcomes(record);
    page["front"] = front;
    page["raced"] = raced_json(record);
    page["provisional"] = Json::array();
    for (const std::size_t row : front)
        if (is_provisional(record.info, *outcomes[row]))
            page["provisional"].push_back(row);
    page["status"] = statuses;
    page["log"] = log_indices;
    page["arrival"] = rounded(arrival_times(record.results));
    page["parameters"] = parameters_json(record, objectives.front());
    page["measures"] = measures_json(record);
    return page;
}

/// JSON that cannot end the script element that holds it.
std::string page_data(const std::vector<ProblemRecord>& records)
{
    LogList logs;
    Json data{{"version", HONE_VERSION}, {"problems", Json::array()}};
    for (int status = 0; status <= static_cast<int>(Status::incorrect); ++status)
        data["statuses"].push_back(to_string(static_cast<Status>(status)));
    for (const ProblemRecord& record : records)
        data["problems"].push_back(problem_json(record, logs));
    data["logs"] = logs.logs();
    return join(split(dump(data), '<'), "\\u003c");
}

}  // namespace

std::string format_html(const std::vector<ProblemRecord>& records)
{
    if (records.empty())
        throw InputError("there are no results to report");
    const Named<std::string_view>& files = page_files();
    std::string scripts;
    std::string script_hashes;
    for (const auto& [name, content] : files) {
        if (name.ends_with(".js")) {
            scripts += fmt::format("<script>{}</script>\n", content);
            script_hashes += fmt::format(" 'sha256-{}'", files.at(name + ".sha256"));
        }
    }
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; )"
                       R"(require-trusted-types-for 'script'; style-src 'sha256-{}'; script-src{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Hone report</title>
<style>{}</style>
</head>
<body>
<noscript>This report is drawn by its own script. Allow JavaScript, or use hone export --format csv.</noscript>
<script type="application/json" id="data">{}</script>
{}</body>
</html>
)",
                       files.at("style.css.sha256"), script_hashes, files.at("style.css"), page_data(records),
                       scripts);
}

}  // namespace hone::detail
