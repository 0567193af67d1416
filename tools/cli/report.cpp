#include <memory>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "results/report/export.hpp"

namespace hone::cli {
namespace {

struct ReportFlags {
    SelectionFlags selection;
    std::string output = "hone-report.html";
    bool json = false;
};

int write_report(const ReportFlags& flags)
{
    if (flags.json)
        require_file_for_json(flags.output);
    write_product(flags.output, detail::format_html(Selection::of(flags.selection).records()),
                  flags.selection);
    if (flags.json)
        print_written(flags.output, "html");
    else if (flags.output != "-" && !flags.selection.quiet)
        print_status("Wrote " + flags.output + "\n");
    return exit_done;
}

}  // namespace

void add_report(Subcommand& hone)
{
    const auto flags = std::make_shared<ReportFlags>();
    Subcommand command = hone.add("report", "Write stored results as one HTML page");
    flags->selection.add_to(command);
    flags->selection.objectives.add_to(command);
    command.option("-o,--output", "FILE", flags->output,
                   "Where to write; hone-report.html by default, - for standard output");
    command.flag("--json", flags->json, "Print a document that names the file");
    command.on_run([flags] { return write_report(*flags); });
}

}  // namespace hone::cli
