#include <memory>

#include "cli/commands.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "report/export.hpp"

namespace hone::cli {
namespace {

struct ReportFlags {
    SelectionFlags selection;
    std::string output = "hone-report.html";
};

int write_report(const ReportFlags& flags)
{
    write_product(flags.output, detail::format_html(Selection::of(flags.selection).records()),
                  flags.selection);
    if (flags.output != "-")
        print_status("Wrote " + flags.output + "\n");
    return exit_done;
}

}  // namespace

void add_report(Subcommand& hone)
{
    const auto flags = std::make_shared<ReportFlags>();
    Subcommand command = hone.add("report", "Write stored results as one HTML page");
    flags->selection.add_to(command);
    command.option("-o,--output", "FILE", flags->output,
                   "Where to write; hone-report.html by default, - for standard output");
    command.on_run([flags] { return write_report(*flags); });
}

}  // namespace hone::cli
