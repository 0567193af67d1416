#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "results/report/analysis.hpp"
#include "results/report/escape.hpp"
#include "results/report/export.hpp"

namespace hone::detail {
namespace {

/// Names in the order first seen.
class NameList {
public:
    template <class T>
    void add(const Named<T>& values)
    {
        for (const auto& entry : values)
            if (std::ranges::find(names_, entry.first) == names_.end())
                names_.push_back(entry.first);
    }

    /// A name that another column has taken gets `kind` in front.
    void write_heads(std::string& line, std::string_view kind, std::set<std::string>& taken) const
    {
        for (std::string name : names_) {
            while (!taken.insert(name).second)
                name = fmt::format("{}.{}", kind, name);
            line.append(csv_text(name)).append(",");
        }
    }

    template <class T>
    void write_cells(std::string& line, const Named<T>& values) const
    {
        for (const std::string& name : names_) {
            if (const T* found = values.find(name)) {
                const Value value = *found;
                const bool is_number = value.is_number() && std::isfinite(value.as_float());
                line += is_number ? value.to_string() : csv_text(value.to_string());
            }
            line += ',';
        }
    }

private:
    std::vector<std::string> names_;
};

/// A wrong answer is a failure, what the device cannot hold is skipped, and the rest are errors.
std::string_view junit_element(Status status)
{
    return status == Status::incorrect ? "failure" : status == Status::over_limits ? "skipped" : "error";
}

std::string junit_case(const ProblemInfo& problem, const StoredResult& result)
{
    const Outcome& outcome = result.outcome;
    const std::string name = result.config.empty() ? "default" : to_string(result.config);
    const std::string head = fmt::format(
        R"(    <testcase classname="{}" name="{}" time="{:.9f}")", escape_markup(title_of(problem)),
        escape_markup(name), outcome.is_ok() ? value_of(outcome, "time").value_or(0) / 1000 : 0.0);
    if (outcome.is_ok())
        return head + "/>\n";
    const std::string type =
        outcome.status == Status::over_limits ? "" : fmt::format(R"( type="{}")", to_string(outcome.status));
    return fmt::format("{0}>\n      <{1}{2} message=\"{3}\">{4}</{1}>\n    </testcase>\n", head,
                       junit_element(outcome.status), type,
                       escape_markup(placed_headline_of(outcome.message)), escape_markup(outcome.message));
}

}  // namespace

std::string format_csv(const std::vector<ProblemRecord>& records)
{
    NameList variables;
    NameList parameters;
    NameList metrics;
    NameList observed;
    for (const ProblemRecord& record : records) {
        variables.add(record.info.variables);
        for (const StoredResult& result : record.results) {
            parameters.add(result.config);
            metrics.add(result.outcome.metrics);
            observed.add(result.outcome.observed);
        }
    }

    std::set<std::string> taken{"campaign", "device", "driver", "status", "verified", "time_ms", "message"};
    std::string text = "campaign,device,driver,";
    variables.write_heads(text, "variables", taken);
    parameters.write_heads(text, "config", taken);
    text += "status,verified,time_ms,";
    metrics.write_heads(text, "metrics", taken);
    observed.write_heads(text, "observed", taken);
    text += "message\r\n";

    for (const ProblemRecord& record : records) {
        const ProblemInfo& info = record.info;
        std::string lead = fmt::format("{},{},{},", csv_text(info.name), csv_text(info.device.name),
                                       csv_text(info.device.driver));
        variables.write_cells(lead, info.variables);
        for (const StoredResult& result : record.results) {
            const Outcome& outcome = result.outcome;
            text += lead;
            parameters.write_cells(text, result.config);
            text += fmt::format("{},{},{},", to_string(outcome.status), outcome.verified && outcome.is_ok(),
                                outcome.is_ok() && value_of(outcome, "time") ? fmt::to_string(outcome.time_ms)
                                                                             : "");
            metrics.write_cells(text, outcome.metrics);
            observed.write_cells(text, outcome.observed);
            text.append(csv_text(outcome.message)).append("\r\n");
        }
    }
    return text;
}

std::string format_junit(const std::vector<ProblemRecord>& records)
{
    std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"hone\">\n";
    for (const ProblemRecord& record : records) {
        std::map<std::string_view, std::size_t> counts;
        for (const StoredResult& result : record.results)
            if (!result.outcome.is_ok())
                ++counts[junit_element(result.outcome.status)];
        text += fmt::format(
            "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
            escape_markup(title_of(record.info)), record.results.size(), counts["failure"], counts["error"],
            counts["skipped"]);
        for (const StoredResult& result : record.results)
            text += junit_case(record.info, result);
        text += "  </testsuite>\n";
    }
    return text + "</testsuites>\n";
}

}  // namespace hone::detail
