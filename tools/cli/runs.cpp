#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "base/table.hpp"
#include "cli/commands.hpp"
#include "cli/selection.hpp"
#include "results/report/export.hpp"

namespace hone::cli {
namespace {

using namespace detail;

struct RunsFlags {
    SelectionFlags selection;
    std::optional<std::string> label;
    std::optional<std::uint64_t> run;
    bool json = false;
};

std::vector<ListedRun> runs_of(const Selection& selection)
{
    std::vector<ListedRun> runs;
    for (const StoredProblem& problem : selection.problems())
        for (const StoredRun& run : selection.store().runs(problem.id))
            runs.push_back({run, problem.info});
    std::ranges::sort(runs, {}, [](const ListedRun& listed) { return listed.run.id; });
    return runs;
}

void label_a_run(const Selection& selection, const RunsFlags& flags)
{
    const std::string& label = *flags.label;
    if (label == "latest" || label.find_first_not_of("0123456789") == std::string::npos)
        throw InputError(
            fmt::format("'{}' cannot be a label: numbers and 'latest' already name runs", label));
    const RunId run = flags.run ? static_cast<RunId>(*flags.run) : runs_of(selection).back().run.id;
    Store(selection.path(), Store::Access::write).label_run(run, label);
}

int list_runs(const RunsFlags& flags)
{
    if (flags.run && !flags.label)
        throw InputError("--run says which run to label, and needs --label");
    const Selection selection = Selection::history_of(flags.selection);
    if (flags.label)
        label_a_run(selection, flags);

    const std::vector<ListedRun> runs = runs_of(selection);
    std::vector<std::vector<std::string>> rows{
        {"run", "label", "started", "campaign", "variables", "device", "strategy", "evaluated"}};
    for (const auto& [run, problem] : runs)
        rows.push_back({std::to_string(run.id), run.label, run.started, problem.name,
                        to_string(problem.variables), problem.device.name, run.strategy,
                        std::to_string(run.result_count)});
    write_product("-", flags.json ? format_runs_json(runs) : format_table(rows, 0), {});
    return exit_done;
}

}  // namespace

void add_runs(Subcommand& hone)
{
    const auto flags = std::make_shared<RunsFlags>();
    Subcommand command = hone.add("runs", "List the stored runs, or give one a name for compare");
    flags->selection.add_to(command);
    command.option("--label", "NAME", flags->label, "Give this name to the last run listed");
    command.option("--run", "N", flags->run, "Give it to this run instead", 1);
    command.flag("--json", flags->json, "Print JSON");
    command.on_run([flags] { return list_runs(*flags); });
}

}  // namespace hone::cli
