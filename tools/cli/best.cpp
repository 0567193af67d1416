#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>

#include "base/table.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/selection.hpp"
#include "plan/compiler_input.hpp"
#include "results/report/export.hpp"

namespace hone::cli {
namespace {

using namespace detail;

struct BestFlags {
    SelectionFlags selection;
    std::optional<std::string> format;
    bool json = false;
};

std::string winner_details(const Winner& winner)
{
    std::vector<std::vector<std::string>> rows{
        {"best", to_string(winner.config)},
        {"time",
         fmt::format("{} (95% interval {} to {})", format_duration(winner.time_ms),
                     format_duration(winner.interval_ms.low), format_duration(winner.interval_ms.high))}};
    if (std::isnan(winner.time_ms))
        rows.pop_back();
    for (const auto& [name, value] : winner.metrics)
        rows.push_back({name, format_number(value)});
    if (winner.default_ms && winner.time_ms > 0)
        rows.push_back(
            {"default", fmt::format("{}, {:.2f} times as long", format_duration(*winner.default_ms),
                                    *winner.default_ms / winner.time_ms)});
    for (const Configuration& tie : winner.ties)
        rows.push_back({"tie", to_string(tie)});
    rows.push_back({"verified", winner.verified ? "yes" : winner.provisional ? "no, provisional" : "no"});

    std::size_t width = 0;
    for (const auto& row : rows)
        width = std::max(width, row[0].size());
    std::string text = title_of(winner.problem) + '\n';
    for (const auto& row : rows)
        text += fmt::format("  {:{}}  {}\n", row[0], width, row[1]);
    return printable(text);
}

std::string front_table(const ProblemInfo& problem, const std::vector<StoredResult>& front)
{
    if (front.empty())
        return "";
    const std::vector<Objective>& objectives = problem.objectives;
    std::vector<std::vector<std::string>> rows(1);
    for (const Objective& objective : objectives)
        rows[0].push_back(objective.name);
    rows[0].emplace_back("configuration");
    for (const StoredResult& result : front) {
        std::vector<std::string>& row = rows.emplace_back();
        for (const Objective& objective : objectives)
            row.push_back(objective.name == "time"
                              ? format_duration(result.outcome.time_ms)
                              : format_number(value_of(result.outcome, objective.name).value_or(NAN)));
        row.push_back(to_string(result.config) +
                      (is_provisional(problem, result.outcome) ? " (provisional)" : ""));
    }
    return "\nThe Pareto front:\n" + format_table(rows);
}

std::string winners_table(const Selection& selection, const std::vector<WinnerEntry>& entries)
{
    if (entries.size() == 1 && entries.front().winner)
        return winner_details(*entries.front().winner) +
               front_table(entries.front().problem, selection.fronts().front());
    std::vector<std::vector<std::string>> rows{{"campaign", "variables", "device", "time", "best"}};
    for (const WinnerEntry& entry : entries) {
        const auto& winner = entry.winner;
        rows.push_back({entry.problem.name, to_string(entry.problem.variables), entry.problem.device.name,
                        winner ? format_duration(winner->time_ms) : "",
                        !winner ? "no good result"
                                : to_string(winner->config) + (winner->verified      ? ""
                                                               : winner->provisional ? " (provisional)"
                                                                                     : " (unverified)")});
    }
    return format_table(rows, 0);
}

std::string build_text(const Selection& selection, const Winner& winner, const BestFlags& flags)
{
    const std::optional<Plan> plan = selection.plan_of(0, winner);
    if (flags.format == "build") {
        if (!plan)
            throw InputError("--format build needs the campaign file, since results hold no source");
        if (const auto settings = compiler_settings_of(winner.problem.device.driver); !settings.empty())
            flags.selection.note(
                fmt::format("it was built with the environment's {}, which you must set too", settings));
        if (!plan->steps.empty())
            flags.selection.note(std::string(steps_left_out));
        return format_build_json(*plan);
    }
    if (const auto missing = missing_from_defines(winner, plan))
        flags.selection.note(
            *missing + "; 'hone best CAMPAIGN_FILE --format build' gives each kernel's source and options");
    return format_defines(winner.config) + '\n';
}

int show_best(const BestFlags& flags)
{
    const std::string format = flags.format.value_or(flags.json ? "json" : "table");
    const std::vector<std::string> formats{"table", "json", "defines", "build"};
    if (std::ranges::find(formats, format) == formats.end())
        throw InputError(fmt::format("--format takes table, json, defines or build, not '{}'{}", format,
                                     did_you_mean(format, formats)));
    if (flags.json && format != "json")
        throw InputError(fmt::format("--json and --format {} disagree; give one of them", format));

    const Selection selection = Selection::of(flags.selection);
    const bool is_for_building = format == "defines" || format == "build";
    if (is_for_building)
        selection.require_one("--format " + format);
    selection.note_caveats(flags.selection);
    const std::vector<WinnerEntry> entries = selection.entries();
    if (!is_for_building)
        write_product("-",
                      format == "json" ? format_best_json(entries, selection.fronts())
                                       : winners_table(selection, entries),
                      {});
    else if (entries.front().winner)
        write_product("-", build_text(selection, *entries.front().winner, flags), {});
    else
        flags.selection.note(title_of(entries.front().problem) + " has no good result");
    const bool has_winner =
        std::ranges::any_of(entries, [](const WinnerEntry& entry) { return entry.winner.has_value(); });
    return has_winner ? exit_done : exit_failed;
}

}  // namespace

void add_best(Subcommand& hone)
{
    const auto flags = std::make_shared<BestFlags>();
    Subcommand command = hone.add("best", "Print the best stored configurations");
    flags->selection.add_to(command);
    flags->selection.objectives.add_to(command);
    command.option(
        "--format", "FORMAT", flags->format,
        "table, json, defines for the parameters' -D flags, or build for whole sources and options");
    command.flag("--json", flags->json, "The same as --format json");
    command.on_run([flags] { return show_best(*flags); });
}

}  // namespace hone::cli
