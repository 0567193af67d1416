#include <cstdio>
#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/init/starter.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "evaluate/pool/default_check.hpp"
#include "evaluate/pool/describer.hpp"
#include "evaluate/pool/pool.hpp"
#include "hone/tune.hpp"
#include "results/report/analysis.hpp"

namespace hone::cli {
namespace {

namespace fs = std::filesystem;

struct InitOptions {
    std::vector<std::string> sources;
    std::string output;
    std::string kernel;
    std::string device;
    bool force = false;
    bool json = false;
    bool quiet = false;
};

/// What became of the campaign's default configuration.
struct FirstRun {
    bool runs = false;
    std::string report;  ///< with what is left to do
};

std::string_view remedy_for(Status status)
{
    switch (status) {
    case Status::compile_error:
        return "Give what is missing under 'defines' or 'options', or name all of the kernel's files, in "
               "order.";
    case Status::over_limits: return "Make the parameters' values or the variable smaller.";
    case Status::timeout:
        return "Make the variable smaller, and check the values that the kernel's loops read.";
    case Status::launch_error: return "Correct the arguments, 'global' or 'local'.";
    default:
        return "The guessed sizes do not fit the kernel: correct the buffers' shapes and roles, the integer "
               "arguments and 'global'.";
    }
}

FirstRun try_campaign(const std::string& text, const fs::path& path, const Device& device)
{
    // Guessed sizes can make a kernel take hours.
    constexpr double max_run_seconds = 10;
    detail::Outcome outcome;
    try {
        const auto file = detail::CampaignFile::parse(text, path);
        detail::MeasureSettings settings = file.measure();
        settings.run_seconds = max_run_seconds;
        outcome = detail::check_default(file.bind({}, device, 0), settings, *detail::make_pool({{device}, 1}),
                                        detail::was_interrupted);
    } catch (const Error& error) {
        return {.report = fmt::format("It does not run yet: {}", error.what())};
    }
    if (outcome.is_ok())
        return {true, fmt::format(
                          "It runs on {}. Left for you: check the guessed sizes, roles and values, and give "
                          "it a reference under 'verify'.",
                          device.name)};
    return {.report = fmt::format("It does not run yet on {} ({}):\n    {}\n{}", device.name,
                                  to_string(outcome.status), detail::placed_headline_of(outcome.message),
                                  remedy_for(outcome.status))};
}

void require_new_file(const fs::path& output, const InitOptions& options)
{
    std::error_code ignored;
    for (const std::string& source : options.sources)
        if (fs::equivalent(output, source, ignored))
            throw InputError(
                fmt::format("{} is the kernel itself; choose another --output", output.string()));
    if (!options.force && fs::exists(fs::symlink_status(output, ignored)))
        throw InputError(fmt::format("{} exists; --force replaces it", output.string()));
}

int run_init(const InitOptions& options)
{
    if (options.json)
        require_file_for_json(options.output);
    const bool is_printed = options.output == "-";
    const fs::path output = options.output.empty()
                                ? fs::path(options.sources.back()).replace_extension(".yaml")
                                : fs::path(options.output);
    if (!is_printed)
        require_new_file(output, options);

    const std::vector<Device> devices = list_devices();
    const auto device =
        devices.empty() ? std::nullopt : std::optional(select_devices(devices, options.device)[0]);
    detail::StarterRequest request{
        {options.sources.begin(), options.sources.end()}, output.parent_path(), options.kernel};
    if (device)
        request.ask = std::bind_front(&detail::Describer::describe,
                                      std::make_shared<detail::Describer>(*device, detail::was_interrupted));
    const std::string campaign = detail::starter_campaign(request);
    request.ask = {};
    if (is_printed)
        std::fputs(campaign.c_str(), stdout);
    else
        detail::write_file(output, campaign);
    if (options.quiet && !options.json)
        return exit_done;

    const FirstRun first =
        device ? try_campaign(campaign, output, *device)
               : FirstRun{.report = "There is no OpenCL device to build or try it on, so all of "
                                    "it is guessed from the text."};
    if (options.json)
        print_json(detail::dump({{"file", output.string()},
                                 {"format", "campaign"},
                                 {"runs", first.runs},
                                 {"message", first.report}}));
    else if (is_printed)
        print_status(first.report + "\n");
    else
        print(fmt::format("Wrote {0}.\n{1}\nThen run: hone tune {0}\n", output.string(), first.report));
    return exit_done;
}

}  // namespace

void add_init(Subcommand& hone)
{
    const auto options = std::make_shared<InitOptions>();
    Subcommand command = hone.add("init", "Write a starting campaign for a kernel, and try it");
    command.option("source", "KERNEL.cl", options->sources, "The kernel's file, after any that it needs");
    command.require("source");
    command.option("-o,--output", "FILE", options->output,
                   "Where to write, or - to print (default: KERNEL.yaml beside the last file)");
    command.option("--kernel", "NAME", options->kernel, "Which kernel (default: the first)");
    command.option("--device", "DEVICE", options->device, "Where to build and try it");
    command.flag("--force", options->force, "Replace the file if it exists");
    command.flag("--json", options->json, "Print a document that names the file, and says whether it runs");
    command.flag("-q,--quiet", options->quiet, "Print only errors");
    command.refuse("--set", "edit the variables in the campaign that it writes");
    command.on_run([options] { return run_init(*options); });
}

}  // namespace hone::cli
