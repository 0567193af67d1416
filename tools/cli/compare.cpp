#include <algorithm>
#include <memory>
#include <set>

#include <fmt/format.h>

#include "base/table.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/selection.hpp"
#include "results/report/comparison.hpp"
#include "routines/registry.hpp"
#include "runtime/stored_winners.hpp"

namespace hone::cli {
namespace {

using namespace detail;

constexpr double default_margin = 0.03;

struct CompareFlags {
    std::string old_side;
    std::string new_side;
    SelectionFlags selection;
    std::optional<std::string> old_device;
    std::optional<std::string> new_device;
    std::optional<double> margin;
    bool json = false;
};

/// A file, or the database as it stood after the run with this number or label.
Selection open_side(const std::string& word, const SelectionFlags& flags)
{
    std::error_code ignored;
    if (std::filesystem::is_regular_file(word, ignored))
        return Selection(word);
    const std::filesystem::path path = flags.db ? std::filesystem::path(*flags.db) : default_store_path();
    if (!std::filesystem::exists(path, ignored))
        throw InputError(fmt::format("there is no file {}, and no database {} in which it could name a run",
                                     word, path.string()));
    if (word == "latest")
        return Selection(path);
    const Store store(path, Store::Access::read);
    std::vector<std::string> labels{"latest"};
    for (const StoredProblem& problem : store.problems()) {
        for (const StoredRun& run : store.runs(problem.id)) {
            if (word == std::to_string(run.id) || (word == run.label && !word.empty()))
                return Selection(path, run.id);
            if (!run.label.empty())
                labels.push_back(run.label);
        }
    }
    throw InputError(fmt::format("'{}' is neither a file nor a run of {} (see hone runs){}", word,
                                 path.string(), did_you_mean(word, labels)));
}

/// Between two runs of one database, a problem that was not run again would only be compared with itself.
void drop_untouched(std::vector<Comparison>& comparisons, const Selection& before, const Selection& after)
{
    std::set<RunId> old_runs;
    for (const StoredProblem& problem : before.problems())
        old_runs.insert(problem.latest_run);
    std::set<std::string> untouched;
    for (const StoredProblem& problem : after.problems())
        if (old_runs.contains(problem.latest_run))
            untouched.insert(subject_key(problem.info));
    std::erase_if(comparisons, [&](const Comparison& comparison) {
        return untouched.contains(subject_key(comparison.problem()));
    });
}

/// Gives each entry the variables that its routine has gained since, where the other side has it with those.
void add_later_variables(std::vector<WinnerEntry>& side, const std::vector<WinnerEntry>& other)
{
    for (WinnerEntry& entry : side) {
        ProblemInfo& tuned = entry.problem;
        Variables all = with_later_variables(tuned.variables, routine_kinds().find(tuned.name));
        if (std::ranges::any_of(other, [&](const WinnerEntry& theirs) {
                return theirs.problem.name == tuned.name && theirs.problem.variables == all;
            }))
            tuned.variables = std::move(all);
    }
}

std::string measure_cell(const std::optional<WinnerEntry>& side, const std::string& name)
{
    if (!side || !side->winner)
        return side ? "failed" : "";
    return name == "time" ? format_duration(side->winner->time_ms)
                          : name + " " + format_number(side->winner->metrics.at(name));
}

std::string device_cell(const Comparison& comparison)
{
    const std::string& name = comparison.problem().device.name;
    const bool are_two = comparison.is_paired() && comparison.before->problem.device.name != name;
    return are_two ? comparison.before->problem.device.name + " -> " + name : name;
}

std::string comparison_notes(const Comparison& comparison)
{
    std::vector<std::string> notes;
    if (!comparison.differences.empty())
        notes.push_back("other " + join(comparison.differences, ", "));
    if (comparison.ratio && !(comparison.before->winner->config == comparison.after->winner->config))
        notes.push_back("now " + to_string(comparison.after->winner->config));
    return join(notes, "; ");
}

std::string comparison_table(const std::vector<Comparison>& comparisons, double margin)
{
    std::vector<std::vector<std::string>> rows{
        {"campaign", "variables", "device", "old", "new", "time", "change", "notes"}};
    for (const Comparison& comparison : comparisons) {
        const ProblemInfo& problem = comparison.problem();
        rows.push_back({problem.name, to_string(problem.variables), device_cell(comparison),
                        measure_cell(comparison.before, comparison.measure.name),
                        measure_cell(comparison.after, comparison.measure.name),
                        comparison.ratio ? fmt::format("{:+.1f}%", 100 * (*comparison.ratio - 1)) : "",
                        std::string(to_string(comparison.change)), comparison_notes(comparison)});
    }
    return fmt::format("{}\n{} of {} regressed, with a margin of {:g}%\n", format_table(rows, 0),
                       std::ranges::count_if(comparisons, &Comparison::is_regression),
                       std::ranges::count_if(comparisons, &Comparison::is_paired), 100 * margin);
}

int compare_sides(const CompareFlags& flags)
{
    const double margin = flags.margin.value_or(default_margin);
    if (margin < 0)
        throw InputError(fmt::format("--margin takes a fraction such as 0.03, not {}", margin));
    Selection before = open_side(flags.old_side, flags.selection);
    Selection after = open_side(flags.new_side, flags.selection);
    before.keep_latest();
    after.keep_latest();
    const std::string holdings = fmt::format("{} holds:{}\n{} holds:{}", flags.old_side, before.listing(),
                                             flags.new_side, after.listing());
    before.narrow(flags.selection);
    after.narrow(flags.selection);
    before.narrow({.device = flags.old_device});
    after.narrow({.device = flags.new_device});
    const bool across_devices = flags.old_device || flags.new_device;

    std::vector<WinnerEntry> old_entries = before.entries(), new_entries = after.entries();
    add_later_variables(old_entries, new_entries);
    add_later_variables(new_entries, old_entries);
    std::vector<Comparison> comparisons = compare_entries(old_entries, new_entries, margin, across_devices);
    const bool are_runs =
        !across_devices && before.path() != flags.old_side && after.path() != flags.new_side;
    if (are_runs)
        drop_untouched(comparisons, before, after);
    if (std::ranges::none_of(comparisons, &Comparison::is_paired))
        throw InputError(fmt::format(
            "nothing is comparable: no chosen campaign {} with the same variables{}\n{}",
            are_runs ? "was run again" : "is on both sides",
            across_devices ? "" : " and device; --old-device and --new-device pair two devices", holdings));
    write_product(
        "-", flags.json ? format_comparison_json(comparisons, margin) : comparison_table(comparisons, margin),
        {});
    return std::ranges::any_of(comparisons, &Comparison::is_regression) ? exit_failed : exit_done;
}

}  // namespace

void add_compare(Subcommand& hone)
{
    const auto flags = std::make_shared<CompareFlags>();
    Subcommand command = hone.add("compare", "Set two databases, winners files or runs side by side");
    command.option("old", "OLD", flags->old_side,
                   "A database, a winners file, or a run of --db by number or label");
    command.option("new", "NEW", flags->new_side, "Likewise; 'latest' is the last run");
    command.require("old");
    command.require("new");
    flags->selection.add_to(command);
    command.option("--old-device", "TEXT", flags->old_device,
                   "Pair results of two devices: OLD's is this one");
    command.option("--new-device", "TEXT", flags->new_device, "And NEW's is this one");
    command.option("--margin", "FRACTION", flags->margin, "The slowdown to allow; 0.03 by default");
    command.flag("--json", flags->json, "Print JSON");
    command.on_run([flags] { return compare_sides(*flags); });
}

}  // namespace hone::cli
