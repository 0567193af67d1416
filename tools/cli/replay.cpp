#include <algorithm>
#include <charconv>
#include <ctime>
#include <deque>

#include <fmt/core.h>

#include "base/os/system.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cli/campaign_flags.hpp"
#include "cli/commands.hpp"
#include "cli/replay_results.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "results/formats/recording_file.hpp"
#include "search/replay/prior.hpp"
#include "search/tuner/tuner.hpp"

namespace hone::cli {
namespace {

struct ReplayFlags {
    std::vector<std::string> files;
    std::vector<std::string> strategies;
    std::vector<std::string> options;
    std::vector<std::string> priors;
    ObjectiveFlags objectives;
    std::vector<std::string> marks;
    std::vector<std::string> settings;
    std::optional<std::string> device;
    detail::SearchSettings search;
    std::optional<std::uint64_t> seed;
    std::optional<std::uint64_t> repeats;
    std::optional<std::uint64_t> jobs;
    bool uses_others = false;
    bool json = false;
    bool quiet = false;

    void note(const std::string& text) const
    {
        if (!quiet)
            print_note(text);
    }
};

struct RecordingFile {
    std::string path;
    detail::Recording recording;
};

std::vector<std::string> comma_separated(const std::vector<std::string>& lists)
{
    std::vector<std::string> words;
    for (const std::string& list : lists)
        for (const std::string& word : detail::split(list, ','))
            words.emplace_back(detail::trim(word));
    return words;
}

std::vector<std::uint64_t> read_marks(const std::vector<std::string>& lists)
{
    if (lists.empty())
        return {25, 50, 100, 200};
    std::vector<std::uint64_t> marks;
    for (const std::string& word : comma_separated(lists)) {
        std::uint64_t& mark = marks.emplace_back();
        const char* end = word.data() + word.size();
        if (std::from_chars(word.data(), end, mark).ptr != end || mark == 0)
            throw InputError(fmt::format("--score-at takes whole numbers of at least 1, not '{}'", word));
    }
    std::ranges::sort(marks);
    marks.erase(std::unique(marks.begin(), marks.end()), marks.end());
    return marks;
}

detail::SearchSettings search_of(const ReplayFlags& flags)
{
    detail::SearchSettings search = flags.search;
    search.options = parse_assignments(flags.options, "--option");
    search.seed = flags.seed.value_or(search.seed);
    if (flags.uses_others && flags.files.size() < 2)
        throw InputError("--others-as-priors needs at least two recordings");
    return search;
}

detail::Recording read_chosen(const std::string& path, const ReplayFlags& flags)
{
    const std::vector<Objective> objectives = flags.objectives.chosen();
    if (flags.settings.empty() && !flags.device)
        return detail::read_recording(path, objectives);
    if (!detail::is_database(path)) {
        flags.note(fmt::format("--set and --device choose within a database, and {} is none", path));
        return detail::read_recording(path, objectives);
    }
    const Selection selection =
        Selection::history_of({.db = path, .settings = flags.settings, .device = flags.device});
    if (selection.problems().size() > 1)
        flags.note(fmt::format("{}: of the {} problems that match, taking the last: {}", path,
                               selection.problems().size(),
                               detail::title_of(selection.problems().back().info)));
    detail::Recording recording = selection.recording();
    if (!objectives.empty())
        recording.objectives = objectives;
    return recording;
}

RecordingFile read_replayed(const std::string& path, const ReplayFlags& flags)
{
    RecordingFile file{path, read_chosen(path, flags)};
    for (const std::string& notice : file.recording.notices)
        flags.note(fmt::format("{}: {}", path, notice));
    return file;
}

/// The recordings as problems, each with its priors.
class ReplaySession {
public:
    explicit ReplaySession(const ReplayFlags& flags) : flags_(flags)
    {
        std::vector<RecordingFile> sources;
        for (const std::string& path : flags.priors)
            for (detail::Recording& recording : detail::read_recordings(path))
                sources.push_back({path, std::move(recording)});
        const std::size_t first_replayed = sources.size();
        for (const std::string& path : flags.files) {
            RecordingFile file = read_replayed(path, flags);
            try {
                problems_.emplace_back(file.recording);
            } catch (const InputError& error) {
                throw InputError(fmt::format("{}: {}", path, error.what()));
            }
            if (flags.uses_others)
                sources.push_back(std::move(file));
        }
        priors_.resize(problems_.size());
        for (std::size_t index = 0; index < problems_.size(); ++index)
            for (std::size_t source = 0; source < sources.size(); ++source)
                if (source != first_replayed + index)
                    add_prior(index, sources[source]);
    }

    /// Throws InputError if the strategy refuses these settings.
    void check(const detail::SearchSettings& search) const
    {
        std::ignore = detail::make_strategy({problems_[0].space(), search});
        if (search.strategy != "auto" && !priors_[0].empty())
            flags_.note(
                fmt::format("only the strategy 'auto' uses priors, and '{}' does not", search.strategy));
    }

    /// Stops short if the user interrupts.
    [[nodiscard]] ReplaySeries run(std::size_t index, const detail::SearchSettings& search) const
    {
        const detail::ReplayProblem& problem = problems_[index];
        detail::StrategySetup setup{problem.space(), search, problem.info().objectives.size(),
                                    priors_[index]};
        ReplaySeries series{flags_.files[index], search.strategy, &problem};
        const detail::Stopwatch wall;
        const std::clock_t started = std::clock();
        for (; series.runs.size() < flags_.repeats.value_or(1) && !detail::was_interrupted();
             ++setup.settings.seed)
            series.runs.push_back(run_once(problem, setup));
        series.wall_ms = wall.elapsed_ms();
        series.cpu_ms = 1000 * static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC;
        return series;
    }

private:
    void add_prior(std::size_t index, const RecordingFile& source)
    {
        const detail::ReplayProblem& problem = problems_[index];
        auto match =
            detail::match_prior(source.recording.entries, problem.space(), problem.info().objectives[0]);
        if (!match.remark.empty())
            flags_.note(fmt::format("for {}, {} {}", flags_.files[index], source.path, match.remark));
        if (match.prior)
            priors_[index].push_back(std::move(*match.prior));
    }

    [[nodiscard]] ReplayRun run_once(const detail::ReplayProblem& problem,
                                     const detail::StrategySetup& setup) const
    {
        detail::ReplayEvaluator evaluator(problem, flags_.jobs.value_or(1));
        const auto strategy = detail::make_strategy(setup);
        const detail::TunerResult result =
            detail::run_tuner(problem, *strategy, evaluator,
                              {.search = setup.settings, .is_cancelled = detail::was_interrupted});
        ReplayRun run{.seed = setup.settings.seed,
                      .order = evaluator.order(),
                      .simulated_ms = *evaluator.simulated_ms()};
        if (!result.ranking.empty())
            run.best = problem.space().find(result.ranking[0].config);
        for (const std::size_t trial : result.pareto_front)
            run.pareto_front.push_back(result.trials[trial].config);
        return run;
    }

    const ReplayFlags& flags_;
    std::deque<detail::ReplayProblem> problems_;
    std::vector<std::vector<detail::Prior>> priors_;
};

/// Drops the marks that no run reached, unless the user chose them, and tells whether any run found a result.
bool conclude(ReplayResults& results, bool keeps_marks)
{
    std::size_t longest = 0;
    bool has_good = false;
    for (const auto& group : results.by_strategy) {
        for (const ReplaySeries& series : group) {
            for (const ReplayRun& run : series.runs) {
                longest = std::max(longest, run.order.size());
                has_good |= run.best.has_value();
            }
        }
    }
    std::erase_if(results.marks, [&](std::uint64_t mark) { return mark > longest && !keeps_marks; });
    return has_good;
}

int replay_recordings(const ReplayFlags& flags)
{
    const auto strategies =
        comma_separated(flags.strategies.empty() ? std::vector<std::string>{"auto"} : flags.strategies);
    ReplayResults results{.marks = read_marks(flags.marks)};
    detail::SearchSettings search = search_of(flags);
    // A comparison needs nothing beyond its last column.
    if (!detail::has_bound(search) &&
        (strategies.size() > 1 || flags.files.size() > 1 || !flags.marks.empty()))
        search.max_evals = results.marks.back();

    const ReplaySession session(flags);
    for (const std::string& strategy : strategies) {
        search.strategy = strategy;
        session.check(search);
    }
    detail::catch_interrupts();
    for (const std::string& strategy : strategies) {
        search.strategy = strategy;
        std::vector<ReplaySeries>& group = results.by_strategy.emplace_back();
        for (std::size_t index = 0; index < flags.files.size(); ++index)
            group.push_back(session.run(index, search));
    }
    if (detail::was_interrupted())
        return exit_interrupted;

    const bool has_good = conclude(results, !flags.marks.empty());
    if (flags.json)
        print_json(replay_json(results));
    else
        print(replay_text(results));
    return has_good ? exit_done : exit_failed;
}

}  // namespace

void add_replay(Subcommand& hone)
{
    const auto flags = std::make_shared<ReplayFlags>();
    detail::SearchSettings& search = flags->search;
    Subcommand command = hone.add("replay", "Search recorded results with no device, and score strategies");
    command.option("recordings", "FILE", flags->files,
                   "Kernel Tuner caches, T4, KTT or CLBlast files, or databases");
    command.require("recordings");
    command.option("--set", "NAME=VALUE", flags->settings,
                   "Of a database, the problem with this value of a variable");
    command.option("--device", "TEXT", flags->device, "Of a database, the problem on this device");
    command.option("--strategy", "NAME,...", flags->strategies,
                   "How to search (repeatable); by default auto");
    command.option("--option", "NAME=VALUE", flags->options, "An option of the strategies (repeatable)");
    command.option("--max-evals", "N", search.max_evals, "Stop at this many configurations", 1);
    command.option("--fraction", "SHARE", search.fraction, "Stop at this share of the space");
    command.time_limit(search.time_limit_seconds, "Stop at this simulated time");
    command.option("--target", "VALUE", search.target, "Stop once the first objective is this good");
    command.option("--patience", "N", search.patience, "Stop after this many results without a gain of 1%",
                   1);
    command.option("--seed", "N", flags->seed, "Of the first run; by default 1");
    command.option("--repeats", "N", flags->repeats, "Runs, with seeds counting up; by default 1", 1);
    command.option("-j,--jobs", "N", flags->jobs, "Candidates in flight; by default 1", 1);
    command.option("--prior", "FILE", flags->priors,
                   "Results from another device or size to learn from (repeatable)");
    command.flag("--others-as-priors", flags->uses_others, "Give each recording the others as priors");
    flags->objectives.add_to(command);
    command.option("--score-at", "N,...", flags->marks, "Evaluations to score at; by default 25,50,100,200");
    command.flag("--json", flags->json, "Print one JSON document");
    command.flag("-q,--quiet", flags->quiet, "Show no notes");
    command.on_run([flags] { return replay_recordings(*flags); });
}

}  // namespace hone::cli
