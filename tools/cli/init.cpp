#include <cstdio>
#include <filesystem>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "campaign/init/starter.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "hone/error.hpp"

namespace hone::cli {
namespace {

struct InitOptions {
    std::string source;
    std::string output;
    std::string kernel;
    bool force = false;
    bool json = false;
    bool quiet = false;
};

int run_init(const InitOptions& options)
{
    namespace fs = std::filesystem;
    if (options.json)
        require_file_for_json(options.output);
    const fs::path output = options.output.empty() ? fs::path(options.source).replace_extension(".yaml")
                                                   : fs::path(options.output);
    const std::string campaign =
        detail::starter_campaign({options.source, output.parent_path(), options.kernel});
    if (options.output == "-") {
        std::fputs(campaign.c_str(), stdout);
        return exit_done;
    }

    std::error_code ignored;
    if (fs::equivalent(output, options.source, ignored))
        throw InputError(fmt::format("{} is the kernel itself; choose another --output", output.string()));
    if (!options.force && fs::exists(fs::symlink_status(output, ignored)))
        throw InputError(fmt::format("{} exists; --force replaces it", output.string()));
    detail::write_file(output, campaign);
    if (options.json)
        print_written(output.string(), "campaign");
    else if (!options.quiet)
        print(fmt::format("Wrote {0}. Check its guesses, then run: hone tune {0}\n", output.string()));
    return exit_done;
}

}  // namespace

void add_init(Subcommand& hone)
{
    const auto options = std::make_shared<InitOptions>();
    Subcommand command = hone.add("init", "Write a starting campaign from a kernel's signature");
    command.option("source", "KERNEL.cl", options->source, "The file that holds the kernel");
    command.require("source");
    command.option("-o,--output", "FILE", options->output,
                   "Where to write, or - to print (default: KERNEL.yaml beside the kernel)");
    command.option("--kernel", "NAME", options->kernel, "Which kernel (default: the file's first)");
    command.flag("--force", options->force, "Replace the file if it exists");
    command.flag("--json", options->json, "Print a document that names the file");
    command.flag("-q,--quiet", options->quiet, "Print only errors");
    command.refuse("--set", "edit the variables in the campaign that it writes");
    command.on_run([options] { return run_init(*options); });
}

}  // namespace hone::cli
