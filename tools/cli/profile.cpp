#include <algorithm>
#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/os/system.hpp"
#include "base/stopwatch.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "campaign/size_list.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "hone/tune.hpp"
#include "results/store/encoding.hpp"
#include "results/store/winner.hpp"
#include "routines/gemm/profiler/profiler.hpp"
#include "routines/registry.hpp"
#include "runtime/stored_winners.hpp"

namespace hone::cli {
namespace {

using namespace detail;

struct ProfileFlags {
    std::string routine, device, database, output, threshold, sizes;
    std::optional<std::string> m, n, k, batch, kernels, providers, tags, dist, dist_a, dist_b, dist_c;
    std::string save_workspace = "never";
    std::string workspace = "hone-workspace";
    std::optional<double> alpha, beta, sleep_seconds, perf_margin;
    std::optional<std::uint64_t> iterations, seed;
    bool peak = false, dry_run = false, append = false, no_verify = false, quiet = false, json = false;
};

/// A problem, the providers to run it on, and for --threshold the time to keep up with.
struct ProfileTask {
    BlasProblem problem;
    std::vector<std::string> providers;
    std::optional<double> old_ms;
};

void check_profile_flags(const ProfileFlags& flags)
{
    if (flags.routine != "gemm")
        throw InputError(fmt::format("hone profile takes the routine 'gemm', not '{}'", flags.routine));
    if (flags.sleep_seconds.value_or(0) < 0)
        throw InputError("--sleep-time cannot be negative");
    if (flags.perf_margin && (flags.threshold.empty() || *flags.perf_margin <= 0))
        throw InputError("--perf-margin needs --threshold, and a number above 0");
    if (flags.append && flags.output.empty())
        throw InputError("--append needs --output");
    if (flags.peak && flags.no_verify)
        throw InputError("--peak records only results that passed, so it cannot go with --no-verify");
    if (!flags.threshold.empty() && !flags.sizes.empty())
        throw InputError("--threshold and --sizes each list the problems; give one of them");
    if (!(flags.threshold + flags.sizes).empty() &&
        (flags.m || flags.n || flags.k || flags.batch || flags.alpha || flags.beta))
        throw InputError(fmt::format("{} takes the sizes, alpha and beta from its file",
                                     flags.sizes.empty() ? "--threshold" : "--sizes"));
    if (std::error_code ignored; std::filesystem::equivalent(flags.sizes, flags.output, ignored))
        throw InputError("--output would write to the file of --sizes");
    if (std::error_code ignored;
        !flags.append && std::filesystem::equivalent(flags.threshold, flags.output, ignored))
        throw InputError("--output would overwrite the file of --threshold");
    if (!flags.database.empty())
        std::ignore = read_winner_entries(flags.database);
}

ProfileSettings profile_settings(const ProfileFlags& flags)
{
    const std::vector<std::string> modes{"never", "incorrect", "always"};
    const auto mode = std::ranges::find(modes, flags.save_workspace);
    if (mode == modes.end())
        throw InputError(
            fmt::format("--save-workspace takes never, incorrect or always, not '{}'", flags.save_workspace));
    const Distribution common = flags.dist ? parse_distribution(*flags.dist, "--dist") : Distribution{};
    return {.iterations = flags.iterations,
            .seed = flags.seed.value_or(1),
            .a = flags.dist_a ? parse_distribution(*flags.dist_a, "--dist_A") : common,
            .b = flags.dist_b ? parse_distribution(*flags.dist_b, "--dist_B") : common,
            .c = flags.dist_c ? parse_distribution(*flags.dist_c, "--dist_C") : common,
            .verifies = !flags.no_verify,
            .save_workspace = static_cast<SaveWorkspace>(mode - modes.begin()),
            .workspace = flags.workspace};
}

std::vector<std::string> chosen_providers(const std::string& list)
{
    std::vector<std::string> names;
    for (const std::string& part : split(list, ',')) {
        const std::string name = to_lower(trim(part));
        if (std::ranges::count(provider_names(), name) == 0)
            throw InputError(fmt::format("--providers takes {}, not '{}'{}", join(provider_names(), ", "),
                                         part, did_you_mean(name, provider_names())));
        if (std::ranges::count(names, name) == 0)
            names.push_back(name);
    }
    return names;
}

std::vector<BlasProblem> listed_problems(const std::string& path, const std::vector<BlasKernel>& kernels)
{
    const Variables& usual = routine_kinds().at("gemm").defaults;
    const auto campaign = CampaignFile::parse(dump({{"routine", "gemm"}, {"variables", encode(usual)}}),
                                              "gemm.yaml", {.routines = routine_kinds()});
    std::vector<BlasProblem> problems;
    for (const Variables& size : read_size_list(path, campaign)) {
        const BlasProblem problem = located({.file = path}, to_string(size), [&] {
            return column_major(gemm_problem_of(overlaid(usual, size)));
        });
        if (std::ranges::count(kernels, problem.kernel.name, &BlasKernel::name) > 0)
            problems.push_back(problem);
    }
    if (problems.empty())
        throw InputError(fmt::format("no size of {} has these kernels", path));
    return problems;
}

std::vector<BlasProblem> swept_problems(const ProfileFlags& flags, const std::vector<BlasKernel>& kernels)
{
    const SweepSizes sizes{parse_sizes(flags.m.value_or("1024"), "--m", 1),
                           parse_sizes(flags.n.value_or("1024"), "--n", 1),
                           parse_sizes(flags.k.value_or("1024"), "--k", 0),
                           parse_sizes(flags.batch.value_or("1"), "--batch", 1)};
    return sweep_problems(kernels, sizes, flags.alpha.value_or(1), flags.beta.value_or(0));
}

std::vector<ProfileTask> profile_tasks(const ProfileFlags& flags)
{
    const std::vector<BlasKernel> kernels = match_kernels(flags.kernels);
    const std::vector<std::string> providers = chosen_providers(flags.providers.value_or("hone"));
    std::vector<ProfileTask> tasks;
    if (flags.threshold.empty()) {
        for (const BlasProblem& problem :
             flags.sizes.empty() ? swept_problems(flags, kernels) : listed_problems(flags.sizes, kernels))
            tasks.push_back({problem, providers});
        return tasks;
    }
    for (const ProfileRow& row : read_timed_rows(flags.threshold))
        if (std::ranges::count(kernels, row.problem.kernel.name, &BlasKernel::name) > 0 &&
            (!flags.providers || std::ranges::count(providers, row.provider) > 0))
            tasks.push_back({row.problem, {row.provider}, row.runtime_ms});
    if (tasks.empty())
        throw InputError(fmt::format("no row of {} has these kernels and providers", flags.threshold));
    return tasks;
}

/// Shows and records rows, and knows whether all was well.
class ProfileLog {
public:
    explicit ProfileLog(const ProfileFlags& flags)
        : flags_(flags), tags_(flags.tags ? parse_tags(*flags.tags) : Named<std::string>{})
    {
        if (!flags.output.empty())
            writer_.emplace(flags.output, flags.append, tags_);
    }

    void add(const ProfileRow& row, std::optional<double> old_ms)
    {
        const bool is_bad =
            row.disposition == Disposition::incorrect || row.disposition == Disposition::failed;
        std::string line = describe_row(row);
        bool is_slow = false;
        if (old_ms && !flags_.dry_run) {
            const double speed = row.runtime_ms ? *old_ms / *row.runtime_ms : 0;
            is_slow = speed < flags_.perf_margin.value_or(0.97);
            line +=
                fmt::format("  {:.3g}x the old speed{}", speed, is_slow ? ": slower than the margin" : "");
        }
        is_all_well_ &= !is_bad && !is_slow;
        line += !row.detail.empty() && (is_bad || !row.runtime_ms) ? "  " + row.detail + "\n" : "\n";
        if (!flags_.json && !flags_.quiet)
            print(line);
        else if (is_bad || is_slow || !flags_.quiet)
            print_status(line);

        const std::string key = row.provider + " " + row.problem.kernel.name;
        if (!flags_.peak || flags_.dry_run)
            record(row);
        else if (row.disposition == Disposition::passed &&
                 (!peaks_.contains(key) || row.gflops() > peaks_.at(key).gflops()))
            peaks_.set(key, row);
    }

    int finish()
    {
        if (!peaks_.empty() && !flags_.json)
            print("\nPeaks:\n");
        for (const auto& [key, row] : peaks_) {
            record(row);
            if (!flags_.json)
                print(describe_row(row) + "\n");
        }
        if (flags_.json)
            print_json(dump(rows_, 2));
        return was_interrupted() ? exit_interrupted : is_all_well_ ? exit_done : exit_failed;
    }

private:
    static std::string describe_row(const ProfileRow& row)
    {
        const BlasProblem& p = row.problem;
        const std::string size = fmt::format("{} x {} x {}{}", p.m, p.n, p.k,
                                             p.batch > 1 ? fmt::format(", batch {}", p.batch) : "");
        const std::string text = fmt::format("{:<8}  {}  {:<26}  ", row.provider, p.kernel.name, size);
        if (!row.runtime_ms)
            return text + std::string(name_of(row.disposition));
        return text + fmt::format("{:<12}  {:>8}  {:>7} GFLOP/s", name_of(row.disposition),
                                  format_duration(*row.runtime_ms), format_number(row.gflops().value_or(0)));
    }

    void record(const ProfileRow& row)
    {
        if (writer_)
            writer_->write(row);
        if (!flags_.json)
            return;
        Json& entry = rows_.emplace_back();
        for (const auto& [column, value] : tags_)
            entry[column] = value;
        for (const auto& [column, value] : row.cells())
            entry[column] = value == Value("") ? Json() : json_of(value);
    }

    const ProfileFlags& flags_;
    Named<std::string> tags_;
    std::optional<RowWriter> writer_;
    Named<ProfileRow> peaks_;
    Json rows_ = Json::array();
    bool is_all_well_ = true;
};

void cool_down(double seconds)
{
    for (const Stopwatch clock; clock.elapsed_ms() < 1000 * seconds && !was_interrupted();)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

int profile_gemm(const ProfileFlags& flags)
{
    check_profile_flags(flags);
    const ProfileSettings settings = profile_settings(flags);
    const std::vector<ProfileTask> tasks = profile_tasks(flags);
    if (flags.dry_run) {
        ProfileLog log(flags);
        for (const ProfileTask& task : tasks)
            for (const std::string& provider : task.providers)
                log.add({provider, task.problem}, task.old_ms);
        return log.finish();
    }

    const std::vector<Device> devices = select_devices(list_devices(), flags.device);
    if (devices.size() > 1)
        throw InputError("hone profile runs on one device; choose it with --device");
    Named<std::shared_ptr<Provider>> opened;
    for (const ProfileTask& task : tasks)
        for (const std::string& name : task.providers)
            if (!opened.contains(name))
                opened.set(name, open_provider(name, devices[0], flags.database));
    // After the drivers, which set handlers of their own.
    catch_interrupts();
    ProfileLog log(flags);
    if (const std::string missing = missing_named_database(flags.database); !missing.empty() && !flags.quiet)
        print_note("there is no database " + missing);
    if (!flags.quiet)
        print_status(fmt::format("Profiling on {}\n", devices[0].name));
    for (std::size_t i = 0; i < tasks.size() && !was_interrupted(); ++i) {
        Named<std::shared_ptr<Provider>> providers;
        for (const std::string& name : tasks[i].providers)
            providers.set(name, opened.at(name));
        profile_problem(tasks[i].problem, providers, devices[0], settings, [&](const ProfileRow& row) {
            log.add(row, tasks[i].old_ms);
            cool_down(flags.sleep_seconds.value_or(0));
        });
    }
    return log.finish();
}

}  // namespace

void add_profile(Subcommand& hone)
{
    const auto flags = std::make_shared<ProfileFlags>();
    Subcommand command =
        hone.add("profile", "Check and time GEMM over a sweep of sizes, beside other libraries");
    command.option("routine", "ROUTINE", flags->routine, "gemm");
    command.require("routine");
    command.option("--m", "RANGE", flags->m,
                   "Rows: start[:end[:step]] or a comma list; a step *s multiplies");
    command.option("--n", "RANGE", flags->n, "Columns; m, n and k are 1024 by default");
    command.option("--k", "RANGE", flags->k, "The length of each sum");
    command.option("--batch", "RANGE", flags->batch, "Products in a batch");
    command.option("--sizes", "FILE", flags->sizes, "The campaign's sizes to run, as for 'hone tune'");
    command.option("--alpha", "X", flags->alpha, "The factor of A B; 1 by default");
    command.option("--beta", "X", flags->beta, "The factor of C; 0 by default");
    command.option("--kernels", "LIST", flags->kernels,
                   "Parts of {s,d,h,i,c,z}gemm_{nn,nt,tn,tt}; all by default");
    command.option("--providers", "LIST", flags->providers,
                   "Of hone, portable, clblast, cublas and openblas; hone by default");
    command.option("--iterations", "N", flags->iterations, "Timed runs; by default enough for 0.1 s", 1);
    command.option("--seed", "N", flags->seed, "For random inputs");
    command.option("--dist", "DIST", flags->dist,
                   "uniform,min:-4,max:4 (the default), gaussian,mean:0,stddev:1, linear or identity; "
                   "scale:s truncates to multiples of 2^-s");
    command.option("--dist_A", "DIST", flags->dist_a, "For A alone");
    command.option("--dist_B", "DIST", flags->dist_b, "For B alone");
    command.option("--dist_C", "DIST", flags->dist_c, "For C alone");
    command.flag("--peak", flags->peak, "Record only the fastest passed problem of each kernel and provider");
    command.flag("--dry-run", flags->dry_run, "List the problems without running them");
    command.flag("--no-verify", flags->no_verify, "Compute no reference");
    command.option("--sleep-time", "SECONDS", flags->sleep_seconds, "Cool down after each problem");
    command.option("--save-workspace", "WHEN", flags->save_workspace,
                   "Save operands, results and mismatches: never, incorrect or always");
    command.option("--workspace", "FOLDER", flags->workspace,
                   "Where to save them; hone-workspace by default");
    command.option("-o,--output", "FILE", flags->output, "Write the rows to a CSV file");
    command.flag("--append", flags->append, "Add to that file");
    command.option("--tags", "COL:VAL,...", flags->tags, "Leading columns for every row");
    command.option("--threshold", "FILE", flags->threshold,
                   "Run the problems of an earlier CSV, and fail if one is slower");
    command.option("--perf-margin", "X", flags->perf_margin,
                   "The least share of the earlier speed; 0.97 by default");
    command.option("--device", "DEVICE", flags->device, "An index, gpu, cpu or part of a name");
    command.option("--db", "FILE", flags->database, "Tuned results; by default $HONE_DB, else hone.db");
    command.flag("-q,--quiet", flags->quiet, "Show only what goes wrong");
    command.flag("--json", flags->json, "Print the recorded rows as one JSON list");
    command.on_run([flags] { return profile_gemm(*flags); });
}

}  // namespace hone::cli
