#include "cli/terminal.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

#include <fmt/format.h>

#include "base/table.hpp"
#include "base/text.hpp"
#include "results/report/analysis.hpp"
#include "results/store/winner.hpp"

namespace hone::cli {
namespace {

using detail::format_duration;
using detail::format_number;

const double* named_value(const Result& result, const std::string& name)
{
    if (name == "time")
        return &result.time_ms;
    return result.metrics.contains(name) ? result.metrics.find(name) : result.observed.find(name);
}

std::string spell_config(const Configuration& config)
{
    return config.empty() ? "the only configuration" : to_string(config);
}

/// The finalists as they raced, then the next best as the search measured them.
std::vector<const Result*> leaders_of(const Tuning& tuning)
{
    constexpr std::size_t shown = 8;
    std::vector<const Result*> leaders;
    for (const Result& result : tuning.pareto_front.empty() ? tuning.finalists : tuning.pareto_front)
        leaders.push_back(&result);
    if (!tuning.pareto_front.empty())
        return leaders;

    const std::string& objective = tuning.objectives.front().name;
    const auto cost = [&](const Result* result) {
        return *named_value(*result, objective) * (tuning.objectives.front().maximize ? -1 : 1);
    };
    std::vector<const Result*> others;
    for (const Result& result : tuning.results)
        if (result.status == Status::ok && named_value(result, objective) != nullptr &&
            cost(&result) >= cost(leaders[0]) &&
            std::ranges::find(tuning.finalists, result.config, &Result::config) == tuning.finalists.end())
            others.push_back(&result);
    std::ranges::sort(others, {}, cost);
    others.resize(std::min(others.size(), shown - std::min(shown, leaders.size())));
    leaders.insert(leaders.end(), others.begin(), others.end());
    std::ranges::stable_sort(leaders, {}, cost);
    return leaders;
}

std::string leader_table(const Tuning& tuning)
{
    const Result& best = *tuning.best;
    std::vector<std::string> values;
    for (const auto* named : {&best.metrics, &best.observed})
        for (const auto& [name, value] : *named)
            if (named == &best.metrics || !name.starts_with("error_") ||
                std::ranges::count(tuning.objectives, name, &Objective::name) > 0)
                values.push_back(name);

    std::vector<std::vector<std::string>> rows(1);
    for (const auto& [name, value] : best.config)
        rows[0].push_back(name);
    rows[0].emplace_back("time");
    rows[0].insert(rows[0].end(), values.begin(), values.end());
    for (const Result* result : leaders_of(tuning)) {
        auto& row = rows.emplace_back();
        for (const auto& [name, value] : result->config)
            row.push_back(value.to_string());
        row.push_back(format_duration(result->time_ms));
        for (const std::string& name : values)
            row.push_back(named_value(*result, name) != nullptr ? format_number(*named_value(*result, name))
                                                                : "");
        std::vector<std::string> marks;
        if (result->config == best.config || std::ranges::count(tuning.ties, result->config) > 0)
            marks.emplace_back(result->config == best.config ? "best" : "tied");
        if (tuning.baseline && result->config == tuning.baseline->config)
            marks.emplace_back("default");
        if (result->provisional)
            marks.emplace_back("provisional");
        row.push_back(detail::join(marks, ", "));
    }
    return (tuning.pareto_front.empty() ? "" : "The Pareto front:\n") + detail::format_table(rows);
}

/// The kernels' shares, if there is more to say than that one ran once, and what was not checked.
std::string result_details(const Tuning& tuning, const Result& result)
{
    std::string text;
    if (result.kernels.size() > 1 || (!result.kernels.empty() && result.kernels[0].launches > 1))
        for (const auto& [name, launches, share] : result.kernels)
            text += fmt::format("  {:3.0f}% {}, {} launch{}\n", 100 * share, name, launches,
                                launches == 1 ? "" : "es");
    if (!tuning.unchecked.empty())
        text += fmt::format("  unchecked: {}\n", detail::join(tuning.unchecked, ", "));
    return text;
}

std::string winner_lines(const Tuning& tuning)
{
    const Result& best = *tuning.best;
    std::string text =
        fmt::format("Best{}: {}\n  {} (95%: {} to {}), {}\n", tuning.interrupted ? " so far" : "",
                    spell_config(best.config), spell_score(tuning, best), format_duration(best.low_ms),
                    format_duration(best.high_ms),
                    best.verified      ? "verified"
                    : best.provisional ? "provisional: it has not met the final checks"
                                       : "NOT verified");
    if (const auto& standard = tuning.baseline) {
        if (standard->status != Status::ok)
            text += fmt::format("  the default configuration fails ({})\n", to_string(standard->status));
        else if (standard->config == best.config)
            text += "  it is the default configuration\n";
        else
            text += fmt::format("  {:.2f}x the speed of the default configuration ({})\n",
                                standard->time_ms / best.time_ms, format_duration(standard->time_ms));
    }
    return text + result_details(tuning, best);
}

std::string indented(const std::string& text, std::size_t max_lines)
{
    const auto lines = detail::split(text, '\n');
    std::string shown;
    for (std::size_t i = 0; i < std::min(lines.size(), max_lines); ++i)
        shown += "    " + lines[i] + "\n";
    return lines.size() > max_lines ? shown + "    ...\n" : shown;
}

/// A log from its first error on, if warnings before that would push it out of sight.
std::string from_first_error(const std::string& log)
{
    const std::size_t error = log.find("error: ");
    const std::size_t start = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
    return std::ranges::count(log.substr(0, start), '\n') > 5 ? "...\n" + log.substr(start) : log;
}

/// One entry for each status, and for each of the commonest compile errors.
std::string failure_lines(const Tuning& tuning)
{
    constexpr std::size_t max_compile_errors = 3;
    std::map<std::pair<Status, std::string>, std::vector<const Result*>> by_cause;
    for (const Result& result : tuning.results)
        if (result.status != Status::ok)
            by_cause[{result.status, result.status == Status::compile_error
                                         ? detail::placed_headline_of(result.message)
                                         : ""}]
                .push_back(&result);
    std::vector<std::vector<const Result*>> groups;
    groups.reserve(by_cause.size());
    for (auto& [cause, results] : by_cause)
        groups.push_back(std::move(results));
    std::ranges::stable_sort(
        groups, {}, [](const auto& results) { return std::pair(results[0]->status, -std::ssize(results)); });

    std::string text;
    std::size_t compile_errors = 0, left_out = 0;
    for (const std::vector<const Result*>& results : groups) {
        const Result& first = *results[0];
        if (first.status == Status::compile_error && ++compile_errors > max_compile_errors) {
            left_out += results.size();
            continue;
        }
        // With nothing good, the cause is what the user came for.
        text += fmt::format("  {} {}, {}{}:\n{}", results.size(), to_string(first.status),
                            results.size() > 1 ? "such as " : "", spell_config(first.config),
                            indented(tuning.best ? detail::placed_headline_of(first.message)
                                                 : from_first_error(first.message),
                                     20));
    }
    if (left_out > 0)
        text += fmt::format("  {} more compile_error, for other reasons\n", left_out);
    return text.empty() ? text : "Failures:\n" + text;
}

std::string time_line(const Tuning& tuning)
{
    const TimeSpent& spent = tuning.time_spent;
    const auto share = [&](double milliseconds) { return 100 * milliseconds / tuning.wall_ms; };
    return fmt::format(
        "{} evaluated and {} reused in {}: compile {:.0f}%, verify {:.0f}%, measure {:.0f}%, strategy "
        "{:.0f}%, framework {:.0f}%\n",
        tuning.evaluated, tuning.reused, format_duration(tuning.wall_ms), share(spent.compile_ms),
        share(spent.verify_ms), share(spent.measure_ms), share(spent.strategy_ms), share(spent.framework_ms));
}

}  // namespace

void print(std::string text)
{
    std::fputs(detail::printable(std::move(text)).c_str(), stdout);
    std::fflush(stdout);
}

void print_status(std::string text)
{
    std::fputs(detail::printable(std::move(text)).c_str(), stderr);
}

void print_json(const std::string& document)
{
    std::puts(document.c_str());
}

void print_note(const std::string& message)
{
    print_status("note: " + message + "\n");
}

std::string title_of(const Tuning& tuning)
{
    detail::ProblemInfo info{.name = tuning.campaign, .variables = tuning.variables, .device = tuning.device};
    if (tuning.device_count > 1)
        info.device.name = fmt::format("{} x {}", tuning.device_count, tuning.device.name);
    return detail::title_of(info);
}

std::string spell_count(const SpaceSize& space)
{
    return space.is_estimate ? fmt::format("about {:.3g}", space.valid) : fmt::format("{:.0f}", space.valid);
}

std::string spell_score(const Tuning& tuning, const Result& result)
{
    const std::string& objective = tuning.objectives.front().name;
    const double* value = objective == "time" ? nullptr : named_value(result, objective);
    return (value != nullptr ? fmt::format("{} {}, ", format_number(*value), objective) : "") +
           format_duration(result.time_ms);
}

std::string summarize_tuning(const Tuning& tuning)
{
    std::string text = title_of(tuning) + "\n\n";
    if (tuning.space.valid == 0)
        return text + "No configuration fits this size.\n";
    text += tuning.best              ? leader_table(tuning) + "\n" + winner_lines(tuning)
            : tuning.results.empty() ? "No configuration was evaluated.\n"
                                     : "No configuration is good.\n";
    text += failure_lines(tuning);
    if (const auto& sanitized = tuning.sanitized) {
        const std::string size = sanitized->variables.empty() ? "" : " at " + to_string(sanitized->variables);
        text += sanitized->is_clean
                    ? fmt::format("Oclgrind finds no race or bad access in the winner{}.\n", size)
                    : fmt::format("The winner does not pass Oclgrind{}:\n{}", size,
                                  indented(sanitized->message, 60));
    }
    return text + time_line(tuning) + (tuning.advice.empty() ? "" : "\n" + tuning.advice + "\n");
}

std::string summarize_run(const Tuning& tuning)
{
    if (tuning.results.empty())
        return "Interrupted.\n";
    const Result& result = tuning.results.front();
    std::string text = fmt::format("{}\n{}: ", title_of(tuning), spell_config(result.config));
    if (result.status != Status::ok)
        return text + fmt::format("{}\n{}", to_string(result.status), indented(result.message, 200));
    text += fmt::format("{}, {} ({} to {}, {} samples)\n", result.verified ? "verified" : "NOT verified",
                        format_duration(result.time_ms), format_duration(result.low_ms),
                        format_duration(result.high_ms), result.samples_ms.size());
    for (const auto* named : {&result.metrics, &result.observed})
        for (const auto& [name, value] : *named)
            text += fmt::format("  {}: {}\n", name, format_number(value));
    return text + result_details(tuning, result);
}

}  // namespace hone::cli
