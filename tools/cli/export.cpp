#include "results/report/export.hpp"

#include <algorithm>
#include <memory>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "cli/shipping.hpp"
#include "cli/terminal.hpp"
#include "results/formats/recording_file.hpp"
#include "routines/registry.hpp"

namespace hone::cli {
namespace {

using namespace detail;

struct ExportFlags {
    SelectionFlags selection;
    std::optional<std::string> format;
    std::string output = "-";
    std::string prefix;
    std::optional<std::uint64_t> max_configs;
    bool json = false;
};

struct ExportFormat {
    std::string name;
    std::vector<std::string> endings;  ///< of file names that can only mean this format
    std::string (*write)(const Selection&, const ExportFlags&) = nullptr;
    std::string (Shipment::*ship)() = nullptr;  ///< in its place, for a format that applications load
};

std::string header_text(const Selection& selection, const ExportFlags& flags)
{
    std::vector<Winner> winners;
    std::vector<Plan> plans;
    std::optional<std::string> missing;
    for (std::size_t index = 0; WinnerEntry & entry : selection.entries()) {
        if (entry.winner) {
            const std::optional<Plan> plan = selection.plan_of(index, *entry.winner);
            missing = missing ? missing : missing_from_defines(*entry.winner, plan);
            if (plan)
                plans.push_back(*plan);
            winners.push_back(std::move(*entry.winner));
        } else {
            flags.selection.note(title_of(entry.problem) + " has no good result, and is left out");
        }
        ++index;
    }
    if (missing)
        flags.selection.note(*missing + (plans.empty() ? "; export from the campaign file, and" : ";") +
                             " build from the header's 'kernels', which have each source and its options");
    if (std::ranges::any_of(plans, [](const Plan& plan) { return !plan.steps.empty(); }))
        flags.selection.note(std::string(steps_left_out));
    return format_c_header(winners, flags.prefix, plans, routine_kinds());
}

Recording only_recording(const Selection& selection, const ExportFlags& flags)
{
    selection.require_one("this format");
    Recording recording = selection.recording();
    for (const std::string& notice : recording.notices)
        flags.selection.note(notice);
    return recording;
}

const std::vector<ExportFormat>& export_formats()
{
    static const std::vector<ExportFormat> formats{
        {"winners", {"winners.json"}, nullptr, &Shipment::winners_text},
        {"bundle", {".hone"}, nullptr, &Shipment::bundle_text},
        {"header", {".h", ".hh", ".hpp", ".hxx"}, header_text},
        {"csv",
         {".csv"},
         [](const Selection& selection, const ExportFlags&) { return format_csv(selection.records()); }},
        {"junit",
         {".xml"},
         [](const Selection& selection, const ExportFlags&) { return format_junit(selection.records()); }},
        {"json",
         {},
         [](const Selection& selection, const ExportFlags&) { return format_json(selection.records()); }},
        {"kernel-tuner",
         {},
         [](const Selection& selection, const ExportFlags& flags) {
             return kernel_tuner_cache_text(only_recording(selection, flags));
         }},
        {"t4",
         {".t4.json"},
         [](const Selection& selection, const ExportFlags& flags) {
             return t4_text(only_recording(selection, flags));
         }},
    };
    return formats;
}

std::vector<std::string> export_format_names()
{
    std::vector<std::string> names;
    for (const ExportFormat& format : export_formats())
        names.push_back(format.name);
    return names;
}

/// What --format says, else the output's name, else --json. Empty if none tells.
std::string wanted_format(const ExportFlags& flags)
{
    static const Named<std::string> released_spellings{{"c", "header"}, {"kernel_tuner", "kernel-tuner"}};
    if (flags.format)
        return released_spellings.contains(*flags.format) ? released_spellings.at(*flags.format)
                                                          : *flags.format;
    for (const ExportFormat& format : export_formats())
        for (const std::string& ending : format.endings)
            if (to_lower(flags.output).ends_with(ending))
                return format.name;
    return flags.json ? "json" : flags.output == "-" ? "winners" : "";
}

const ExportFormat& chosen_format(const ExportFlags& flags)
{
    const auto format = std::ranges::find(export_formats(), wanted_format(flags), &ExportFormat::name);
    if (format != export_formats().end())
        return *format;
    const std::vector<std::string> names = export_format_names();
    if (flags.format)
        throw InputError(fmt::format("--format takes one of {}, not '{}'{}", join(names, ", "), *flags.format,
                                     did_you_mean(*flags.format, names)));
    throw InputError(fmt::format("the name {} does not tell the format; give --format with one of {}",
                                 flags.output, join(names, ", ")));
}

int export_results(const ExportFlags& flags)
{
    if (flags.output != "-")
        require_replaceable(flags.output);
    const ExportFormat& format = chosen_format(flags);
    if (flags.json && (format.name == "bundle" || format.name == "header" || format.name == "csv" ||
                       format.name == "junit"))
        require_file_for_json(flags.output);
    if (!flags.prefix.empty() && format.name != "header")
        throw InputError("--prefix is only for --format header");
    if (flags.max_configs && format.ship == nullptr)
        throw InputError("--max-configs is only for --format bundle or winners");
    SelectionFlags wanted = flags.selection;
    wanted.keeps_all_sizes = format.name == "bundle" || flags.max_configs;
    const Selection selection = Selection::of(wanted);
    Shipment shipment(selection, flags.max_configs);
    write_product(flags.output,
                  format.ship != nullptr ? (shipment.*format.ship)() : format.write(selection, flags),
                  flags.selection);
    selection.note_caveats(flags.selection);
    if (flags.json && flags.output != "-") {
        Json document{{"file", flags.output}, {"format", format.name}};
        shipment.describe_in(document);
        print_json(dump(document));
    } else if (!flags.selection.quiet) {
        std::fputs(shipment.summary().c_str(), flags.output == "-" ? stderr : stdout);
    }
    return exit_done;
}

}  // namespace

void add_export(Subcommand& hone)
{
    const auto flags = std::make_shared<ExportFlags>();
    Subcommand command = hone.add("export", "Write stored winners or results for other programs");
    flags->selection.add_to(command);
    flags->selection.objectives.add_to(command);
    command.option("--format", "FORMAT", flags->format,
                   join(export_format_names(), ", ") + "; by default the output's name tells, else winners");
    command.option("-o,--output", "FILE", flags->output, "Where to write; standard output by default");
    command.option("--max-configs", "K", flags->max_configs,
                   "Keep the K configurations that lose least, and a rule that picks one for any size", 1);
    command.option("--prefix", "NAME", flags->prefix, "What the names in a C header begin with");
    command.flag("--json", flags->json,
                 "Make json the default format; with -o, print a document that names the file");
    command.on_run([flags] { return export_results(*flags); });
}

}  // namespace hone::cli
