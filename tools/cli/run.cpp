#include "base/os/system.hpp"
#include "base/text.hpp"
#include "cli/campaign_flags.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "hone/tune.hpp"

namespace hone::cli {
namespace {

struct RunFlags {
    CampaignFlags campaign;
    std::string database;
    std::string workspace;
    std::optional<std::uint64_t> seed;
    std::vector<std::string> configs;
    std::vector<std::string> outputs;
};

/// "a=1,b=2". A comma that starts no assignment belongs to the value before it.
Configuration parse_config(const std::vector<std::string>& lists)
{
    std::vector<std::string> assignments;
    for (const std::string& list : lists) {
        for (const std::string& part : detail::split(list, ',')) {
            if (assignments.empty() || detail::contains(part, "="))
                assignments.push_back(part);
            else
                assignments.back() += "," + part;
        }
    }
    return parse_assignments(assignments, "--config");
}

int run_configuration(const RunFlags& flags)
{
    detail::catch_interrupts();
    const auto output_paths = split_assignments(flags.outputs, "--output");
    RunOptions options{.device = flags.campaign.device,
                       .database = flags.database,
                       .seed = flags.seed,
                       .workspace = flags.workspace,
                       .config = parse_config(flags.configs),
                       .is_cancelled = detail::was_interrupted};
    if (!flags.campaign.quiet)
        options.on_notice = print_note;
    for (const auto& [name, path] : output_paths) {
        require_folder_for(path);
        options.outputs.push_back(name);
    }

    const Tuning tuning = run(flags.campaign.load(), options);
    if (!flags.campaign.quiet)
        print_status(tuning.printed);
    if (flags.campaign.json)
        print_json(to_json(tuning));
    else
        print(summarize_run(tuning));
    for (const auto& [name, array] : tuning.outputs)
        array.save(output_paths.at(name));
    return tuning.interrupted                       ? exit_interrupted
           : tuning.results[0].status == Status::ok ? exit_done
                                                    : exit_failed;
}

}  // namespace

void add_run(Subcommand& hone)
{
    const auto flags = std::make_shared<RunFlags>();
    Subcommand command = hone.add("run", "Check and time one configuration");
    flags->campaign.add_to(command);
    command.option("--config", "A=1,B=2", flags->configs,
                   "Its values; by default the best stored, else the defaults");
    command.option("--output", "ARG=FILE", flags->outputs, "Write an output to a .npy file (repeatable)");
    command.option("--db", "FILE", flags->database,
                   "The results database; by default $HONE_DB, else hone.db");
    command.option("--seed", "N", flags->seed, "For random inputs");
    add_workspace_flag(command, flags->workspace);
    command.on_run([flags] { return run_configuration(*flags); });
}

}  // namespace hone::cli
