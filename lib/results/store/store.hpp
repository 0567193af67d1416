#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plan/problem.hpp"
#include "plan/ranking.hpp"
#include "results/store/sqlite.hpp"
#include "results/store/winner.hpp"

namespace hone::detail {

using ProblemId = std::int64_t;
using RunId = std::int64_t;
inline constexpr RunId any_run = INT64_MAX;

struct StoredProblem {
    ProblemId id = 0;
    ProblemInfo info;                   ///< variables, metrics and objectives are those of its latest run
    std::vector<Parameter> parameters;  ///< every value that any run gave them
    RunId latest_run = 0;
    std::uint64_t seed = 0;  ///< of that run; binding a campaign with it gives the same identity again
};

struct StoredRun {
    RunId id = 0;
    ProblemId problem = 0;
    std::string started;  ///< ISO 8601, UTC
    std::string strategy;
    std::uint64_t seed = 0;
    std::string label;               ///< the name that the user gave it, if any
    std::uint64_t result_count = 0;  ///< how many results it added
};

struct StoredResult {
    Configuration config;
    Outcome outcome;  ///< with `costs` for the problem's objectives
    RunId run = 0;
    double at_ms = 0;       ///< since its run began
    std::string timestamp;  ///< these two are those of an imported `RecordedResult`
    std::string other_fields;
};

/// The results database. Results are only ever added, and each is committed before `add` returns,
/// unless that is within `atomically`.
/// Several processes may share a file; each thread needs a Store of its own.
///
/// Throws InputError on a file that is foreign, damaged or newer, and leaves it untouched; MachineError on a
/// full disk.
class Store {
public:
    enum class Access { read, write };

    /// Writing creates the file if there is none. ":memory:" keeps nothing.
    Store(const std::filesystem::path& path, Access access);
    Store(Store&&) = default;

    /// The problem with this name, identity, device model and driver.
    [[nodiscard]] std::optional<ProblemId> find(const ProblemInfo& info) const;

    /// If results of this name are stored but none applies, a sentence that says what differs from the
    /// closest.
    [[nodiscard]] std::optional<std::string> explain_miss(const ProblemInfo& info) const;

    /// Files the problem that is stored with the identity `former`, if any, as `info`, unless that is stored
    /// too.
    void adopt(const ProblemInfo& info, const Named<std::string>& former);

    /// Adds the problem if it is new, and records its present parameters, metrics and objectives.
    StoredRun begin_run(const ProblemInfo& info, const std::vector<Parameter>& parameters,
                        const std::string& strategy, std::uint64_t seed);

    /// Supersedes any earlier result of this configuration, which stays readable through its run.
    void add(const StoredRun& run, const Configuration& config, const Outcome& outcome, double at_ms,
             std::string_view timestamp = "", std::string_view other_fields = "");

    /// Commits all that `write` stores when it returns, and none of it if it throws or the process dies.
    void atomically(const std::function<void()>& write) { database_->atomically(write); }

    /// Marks the configuration's latest result as having passed the final checks, with `outcome`'s doubts.
    void confirm(ProblemId problem, const Configuration& config, const Outcome& outcome);

    /// Replaces the metrics of the problem's current results for these configurations, in one transaction.
    void update_metrics(ProblemId problem, const std::vector<std::pair<Configuration, Metrics>>& metrics);

    void save_ranking(const StoredRun& run, const Ranking& ranking);

    /// Takes the label from any run that had it.
    void label_run(RunId run, const std::string& label);

    /// The most recently run last. With `as_of`, as if no later run had begun.
    [[nodiscard]] std::vector<StoredProblem> problems(RunId as_of = any_run) const;
    [[nodiscard]] std::vector<StoredRun> runs(ProblemId problem) const;

    [[nodiscard]] bool has_results(ProblemId problem, RunId as_of = any_run) const;

    /// The configurations that were wrong or crashed on this problem with other random inputs, by `key_of`.
    [[nodiscard]] std::map<std::string, StoredResult> wrong_under_other_seeds(ProblemId problem,
                                                                              RunId as_of = any_run) const;

    /// Those, and the configurations that were wrong, crashed or could not be launched on this problem.
    [[nodiscard]] std::vector<WrongConfig> wrong_configs(ProblemId problem, RunId as_of = any_run) const;

    /// Whether `results` gives this configuration a failure.
    [[nodiscard]] bool has_failed(ProblemId problem, const Configuration& config,
                                  RunId as_of = any_run) const;

    /// The latest result of each configuration, in the order stored. With `as_of`, as they stood when that
    /// run ended. One that was wrong under another seed has that failure in place of a good result.
    [[nodiscard]] std::vector<StoredResult> results(ProblemId problem, RunId as_of = any_run) const;

    /// Visits every outcome, superseded or not, with the `key_of` its configuration.
    void for_each_outcome(ProblemId problem,
                          const std::function<void(std::string_view, const Outcome&)>& visit) const;

    /// The latest ranking, or an empty one if a result was added after it or the objectives have changed.
    [[nodiscard]] Ranking ranking(ProblemId problem, RunId as_of = any_run) const;

private:
    std::unique_ptr<const Connection> database_;  ///< where a move leaves it, as the statement points to it
    Statement add_result_;
};

/// Both check the whole file before anything is written to it, and give a connection to the present format.
[[nodiscard]] Connection open_database_to_read(const std::filesystem::path& path);
[[nodiscard]] Connection open_database_to_write(const std::filesystem::path& path);

/// Whether the file begins as a database does, sound or not.
[[nodiscard]] bool is_database(const std::filesystem::path& path);

/// $HONE_DB, else hone.db in the working folder.
[[nodiscard]] std::filesystem::path default_store_path();

}  // namespace hone::detail
