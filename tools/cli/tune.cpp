#include "hone/tune.hpp"

#include <algorithm>

#include "api/campaign_state.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "campaign/size_list.hpp"
#include "cli/campaign_flags.hpp"
#include "cli/commands.hpp"
#include "cli/progress_line.hpp"
#include "cli/ranks.hpp"
#include "cli/terminal.hpp"

namespace hone::cli {
namespace {

struct TuneFlags {
    CampaignFlags campaign;
    TuneOptions options;
    std::string database;
    std::string workspace;
    std::optional<std::string> sizes;
    std::vector<std::string> strategy_options;
    std::vector<std::string> priors;
    std::vector<std::string> sanitize_settings;
};

TuneOptions options_from(const TuneFlags& flags)
{
    TuneOptions options = flags.options;
    options.device = flags.campaign.device;
    options.database = flags.database;
    options.workspace = flags.workspace;
    options.strategy_options = parse_assignments(flags.strategy_options, "--option");
    options.priors.assign(flags.priors.begin(), flags.priors.end());
    options.sanitize_variables = parse_assignments(flags.sanitize_settings, "--sanitize-set");
    options.sanitize |= !options.sanitize_variables.empty();
    options.is_cancelled = detail::was_interrupted;
    return options;
}

int tune_campaign(const TuneFlags& flags)
{
    detail::catch_interrupts();
    const Campaign campaign = flags.campaign.load();
    TuneOptions options = options_from(flags);
    if (flags.sizes)
        options.sizes = detail::read_size_list(*flags.sizes, detail::CampaignState::of(campaign).file);
    ProgressLine progress;
    if (!flags.campaign.quiet) {
        options.on_progress = [&](const Progress& state) { progress.update(state); };
        options.on_notice = [&](const std::string& text) { progress.notice(text); };
    }

    std::vector<std::string> documents;
    int finished = 0;
    bool is_all_good = true;
    options.on_finished = [&](const Tuning& tuning) {
        progress.finish();
        is_all_good &= tuning.best && (!tuning.sanitized || tuning.sanitized->is_clean);
        if (flags.campaign.json)
            documents.push_back(to_json(tuning));
        else
            print((finished++ > 0 || !flags.campaign.quiet ? "\n" : "") + summarize_tuning(tuning));
    };
    const auto print_documents = [&] {
        const bool is_list =
            campaign.is_sweep() || flags.sizes || options.device == "all" || documents.size() > 1;
        if (!documents.empty())
            print_json(is_list ? "[" + detail::join(documents, ",\n") + "]" : documents[0]);
    };
    try {
        // Sizes can finish in another order than the one that they are listed in.
        if (const std::vector<Tuning> all = tune_on_ranks(campaign, options);
            flags.campaign.json && all.size() > 1)
            documents = detail::vector_of(all, [](const Tuning& tuning) { return to_json(tuning); });
    } catch (const Error&) {
        print_documents();
        throw;
    }
    print_documents();
    return detail::was_interrupted() ? exit_interrupted : is_all_good ? exit_done : exit_failed;
}

}  // namespace

void add_tune(Subcommand& hone)
{
    const auto flags = std::make_shared<TuneFlags>();
    TuneOptions& options = flags->options;
    Subcommand command =
        hone.add("tune", "Search a campaign for its best configuration, resuming earlier work");
    flags->campaign.add_to(command);
    command.option("--db", "FILE", flags->database,
                   "The results database; by default $HONE_DB, else hone.db");
    command.option("--sizes", "FILE", flags->sizes,
                   "Tune the sizes in a CSV file, or in the file that $HONE_RECORD named");
    command.option("--strategy", "NAME", options.strategy,
                   "How to search; by default the campaign's, else auto");
    command.option("--option", "NAME=VALUE", flags->strategy_options,
                   "An option of the strategy (repeatable)");
    command.option("--max-evals", "N", options.max_evals,
                   "Stop at this many configurations, counting reused ones", 1);
    command.option("--fraction", "SHARE", options.fraction, "Stop at this share of the space");
    command.time_limit(options.time_limit_seconds, "Stop searching each problem after this long");
    command.option("--target", "VALUE", options.target, "Stop once the first objective is this good");
    command.option("--patience", "N", options.patience, "Stop after this many results without a gain of 1%",
                   1);
    command.option("--seed", "N", options.seed, "For the search and for random inputs");
    command.option("--prior", "FILE", flags->priors,
                   "Results from another device or size to learn from (repeatable)");
    command.option("-j,--jobs", "N", options.jobs, "Compile workers; by default from cores and memory", 1);
    command.option("--label", "NAME", options.label, "Name this run, for hone compare");
    command.flag("--fresh", options.fresh, "Measure again what the database holds");
    command.flag("--retry-failed", options.retry_failed, "Try stored failures again");
    add_workspace_flag(command, flags->workspace);
    command.flag("--sanitize", options.sanitize, "Run the winner under Oclgrind, at a small size");
    command.option("--sanitize-set", "NAME=VALUE", flags->sanitize_settings, "Choose that size (repeatable)");
    command.on_run([flags] { return tune_campaign(*flags); });
}

}  // namespace hone::cli
