#include "results/store/store.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <ranges>
#include <set>
#include <unordered_map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "plan/identity.hpp"
#include "results/store/database_file.hpp"
#include "results/store/encoding.hpp"

namespace hone::detail {
namespace {

constexpr RunId any_run = std::numeric_limits<RunId>::max();

/// What `results` and `finalists` share, in the order of `bind_outcome` and `read_outcome`.
constexpr std::string_view outcome_columns = "config, status, verified, time_ms, compile_ms, verify_ms, "
                                             "measure_ms, observed, metrics, samples_ms, message, "
                                             "confirmed, doubts";
constexpr std::string_view outcome_slots = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?";

constexpr std::string_view latest_results =
    "SELECT max(id) FROM results WHERE problem = ? AND run <= ? GROUP BY config_key";

template <class T>
std::string column_of(const T& value)
{
    if constexpr (std::is_same_v<T, Metrics>)
        if (value.empty())
            return "{}";
    return dump(encode(value));
}

template <class T>
void read_column(const Connection& database, Statement& row, T& target)
{
    const std::string_view text = row.text();
    try {
        if (text != "{}")
            decode(Json::parse(text, nullptr, false), target);
    } catch (const InputError& error) {
        database.fail_as_damaged(fmt::format("a record cannot be read: {}", error.what()));
    }
}

Statement& bind_outcome(Statement& insert, const Configuration& config, const Outcome& outcome)
{
    return insert.bind_more(encode_as_text(config), to_string(outcome.status), std::int64_t{outcome.verified},
                            outcome.time_ms, outcome.spent.compile_ms, outcome.spent.verify_ms,
                            outcome.spent.measure_ms, column_of(outcome.observed), column_of(outcome.metrics),
                            Blob{pack_samples(outcome.samples_ms)}, outcome.message,
                            std::int64_t{outcome.is_confirmed}, join(outcome.doubts, "\n"));
}

void read_outcome(const Connection& database, Statement& row, Configuration& config, Outcome& outcome)
{
    read_column(database, row, config);
    const std::optional<Status> status = parse_status(row.text());
    if (!status)
        database.fail_as_damaged("a result has an unknown status");
    outcome.status = *status;
    outcome.verified = row.integer() != 0;
    outcome.time_ms = row.real();
    outcome.spent = {.compile_ms = row.real(), .verify_ms = row.real(), .measure_ms = row.real()};
    read_column(database, row, outcome.observed);
    read_column(database, row, outcome.metrics);
    const std::string_view samples = row.text();
    if (samples.size() % sizeof(double) != 0)
        database.fail_as_damaged("a result's samples are cut short");
    outcome.samples_ms = unpack_samples(samples);
    outcome.message = row.text();
    outcome.is_confirmed = row.integer() != 0;
    if (const std::string_view doubts = row.text(); !doubts.empty())
        outcome.doubts = split(doubts, '\n');
}

/// The configurations whose latest result has one of `statuses`, a list in SQL.
std::vector<StoredResult> latest_with(const Connection& database, ProblemId problem,
                                      std::string_view statuses, std::optional<RunId> as_of)
{
    Statement row(database, fmt::format("SELECT {} FROM results WHERE id IN ({}) AND status IN ({})",
                                        outcome_columns, latest_results, statuses));
    std::vector<StoredResult> results;
    for (row.bind(problem, as_of.value_or(any_run)); row.next_row();) {
        StoredResult& result = results.emplace_back();
        read_outcome(database, row, result.config, result.outcome);
    }
    return results;
}

std::vector<Objective> objectives_at(const Connection& database, ProblemId problem, RunId as_of)
{
    Statement row(database, "SELECT objectives FROM runs WHERE problem = ? AND id <= ? ORDER BY id DESC");
    std::vector<Objective> objectives;
    if (row.bind(problem, as_of).next_row())
        read_column(database, row, objectives);
    return objectives;
}

std::int64_t last_result(const Connection& database, ProblemId problem, RunId as_of)
{
    Statement row(database, "SELECT id FROM results WHERE problem = ? AND run <= ? ORDER BY id DESC");
    return row.bind(problem, as_of).next_row() ? row.integer() : 0;
}

/// The present parameters and values in their order, then those that only earlier runs had.
std::vector<Parameter> merged(std::vector<Parameter> present, const std::vector<Parameter>& earlier)
{
    for (const Parameter& old : earlier) {
        const auto same = std::ranges::find(present, old.name, &Parameter::name);
        if (same == present.end()) {
            present.push_back(old);
            continue;
        }
        std::set<std::string> known;
        for (const Value& value : same->values)
            known.insert(key_of(value));
        for (const Value& value : old.values)
            if (!known.contains(key_of(value)))
                same->values.push_back(value);
    }
    return present;
}

/// The key that the problem is stored under, which is an earlier one's if only its list of files to include
/// has changed since. That problem's identity then takes in the files of `info`, if `updates`.
std::string stored_key(const Connection& database, const ProblemInfo& info, bool updates)
{
    if (!info.identity.contains(source_piece_name("")))
        return problem_key(info);
    Statement row(database, "SELECT key, device, identity FROM problems p WHERE name = ? "
                            "ORDER BY (SELECT max(id) FROM runs WHERE problem = p.id) DESC");
    for (row.bind(info.name); row.next_row();) {
        std::string key(row.text());
        ProblemInfo stored;
        read_column(database, row, stored.device);
        read_column(database, row, stored.identity);
        if (model_key(stored.device) != model_key(info.device) ||
            stored.device.driver != info.device.driver ||
            !changed_parts(stored.identity, info.identity).empty())
            continue;
        if (updates)
            Statement(database, "UPDATE problems SET identity = ? WHERE key = ?")
                .bind(column_of(with_pieces_of(stored.identity, info.identity)), key)
                .run();
        return key;
    }
    return problem_key(info);
}

ProblemId save_problem(const Connection& database, const ProblemInfo& info,
                       const std::vector<Parameter>& parameters)
{
    const std::string key = stored_key(database, info, true);
    Statement row(database, "SELECT id, parameters FROM problems WHERE key = ?");
    if (!row.bind(key).next_row()) {
        Statement(database, "INSERT INTO problems (key, name, device, identity, parameters, family) "
                            "VALUES (?, ?, ?, ?, ?, ?)")
            .bind(key, info.name, column_of(info.device), column_of(info.identity), column_of(parameters),
                  info.family)
            .run();
        return database.last_id();
    }
    const ProblemId id = row.integer();
    std::vector<Parameter> earlier;
    read_column(database, row, earlier);
    Statement(database, "UPDATE problems SET device = ?, parameters = ?, family = ? WHERE id = ?")
        .bind(column_of(info.device), column_of(merged(parameters, earlier)), info.family, id)
        .run();
    return id;
}

/// Each as words that follow "they were measured".
std::vector<std::string> differences(const ProblemInfo& stored, const ProblemInfo& wanted)
{
    std::vector<std::string> found;
    if (model_key(stored.device) != model_key(wanted.device))
        found.push_back(stored.device.name == wanted.device.name
                            ? fmt::format("on another model of {} ({} compute units)", stored.device.name,
                                          stored.device.compute_units)
                            : fmt::format("on another device ({})", stored.device.name));
    else if (stored.device.driver != wanted.device.driver)
        found.push_back(fmt::format("with driver {}, not {}", stored.device.driver, wanted.device.driver));

    const std::vector<std::string> parts = changed_parts(stored.identity, wanted.identity);
    if (parts.empty())
        return found;

    Variables changed;
    for (const auto& [name, value] : stored.variables)
        if (const Value* now = wanted.variables.find(name); now == nullptr || !(*now == value))
            changed.set(name, value);
    if (!changed.empty())
        found.push_back("with " + to_string(changed));
    found.push_back("with different " + join(parts, ", "));
    return found;
}

}  // namespace

struct Store::State {
    explicit State(Connection opened)
        : database(std::move(opened)),
          add_result(database, fmt::format("INSERT INTO results (problem, run, config_key, at_ms, timestamp, "
                                           "other_fields, {}) VALUES (?, ?, ?, ?, ?, ?, {})",
                                           outcome_columns, outcome_slots))
    {
    }

    Connection database;
    Statement add_result;
};

Store::Store(const std::filesystem::path& path, Access access)
    : state_(std::make_unique<State>(access == Access::read ? open_database_to_read(path)
                                                            : open_database_to_write(path)))
{
}

Store::Store(Store&&) noexcept = default;
Store& Store::operator=(Store&&) noexcept = default;
Store::~Store() = default;

std::optional<ProblemId> Store::find(const ProblemInfo& info) const
{
    Statement row(state_->database, "SELECT id FROM problems WHERE key = ?");
    return row.bind(stored_key(state_->database, info, false)).next_row() ? std::optional(row.integer())
                                                                          : std::nullopt;
}

std::optional<std::string> Store::explain_miss(const ProblemInfo& info) const
{
    std::optional<std::vector<std::string>> closest;
    for (const StoredProblem& stored : problems()) {
        if (stored.info.name != info.name || last_result(state_->database, stored.id, any_run) == 0)
            continue;
        std::vector<std::string> found = differences(stored.info, info);
        if (found.empty())
            return std::nullopt;
        if (!closest || found.size() <= closest->size())
            closest = std::move(found);
    }
    if (!closest)
        return std::nullopt;
    return fmt::format("the stored results of '{}' do not apply: they were measured {}", info.name,
                       join(*closest, " and "));
}

StoredRun Store::begin_run(const ProblemInfo& info, const std::vector<Parameter>& parameters,
                           const std::string& strategy, std::uint64_t seed)
{
    const Connection& database = state_->database;
    const Transaction transaction(database);
    StoredRun run{.problem = save_problem(database, info, parameters), .strategy = strategy, .seed = seed};
    if (Statement now(database, "SELECT strftime('%Y-%m-%dT%H:%M:%SZ', 'now')"); now.next_row())
        run.started = now.text();
    Statement(database, "INSERT INTO runs (problem, started, strategy, seed, label, variables, metric_names, "
                        "objectives, hone_version) VALUES (?, ?, ?, ?, '', ?, ?, ?, '" HONE_VERSION "')")
        .bind(run.problem, run.started, strategy, static_cast<std::int64_t>(seed), column_of(info.variables),
              column_of(info.metric_names), column_of(info.objectives))
        .run();
    run.id = database.last_id();
    transaction.commit();
    return run;
}

void Store::add(const StoredRun& run, const Configuration& config, const Outcome& outcome, double at_ms,
                std::string_view timestamp, std::string_view other_fields)
{
    state_->add_result.bind(run.problem, run.id, key_of(config), at_ms, timestamp, other_fields);
    bind_outcome(state_->add_result, config, outcome).run();
}

void Store::atomically(const std::function<void()>& write)
{
    const Transaction transaction(state_->database);
    write();
    transaction.commit();
}

void Store::confirm(ProblemId problem, const Configuration& config, const Outcome& outcome)
{
    Statement(state_->database, "UPDATE results SET confirmed = 1, doubts = ? WHERE status = 'ok' AND id = "
                                "(SELECT max(id) FROM results WHERE problem = ? AND config_key = ?)")
        .bind(join(outcome.doubts, "\n"), problem, key_of(config))
        .run();
}

void Store::update_metrics(ProblemId problem, const std::vector<std::pair<Configuration, Metrics>>& metrics)
{
    if (metrics.empty())
        return;
    const Connection& database = state_->database;
    const Transaction transaction(database);
    std::unordered_map<std::string, std::int64_t> latest;
    Statement row(database, "SELECT config_key, id FROM results WHERE problem = ? ORDER BY id");
    for (row.bind(problem); row.next_row();) {
        const std::string key(row.text());
        latest[key] = row.integer();
    }
    Statement update(database, "UPDATE results SET metrics = ? WHERE id = ?");
    for (const auto& [config, values] : metrics)
        if (const auto found = latest.find(key_of(config)); found != latest.end())
            update.bind(column_of(values), found->second).run();
    transaction.commit();
}

void Store::save_ranking(const StoredRun& run, const Ranking& ranking)
{
    const Connection& database = state_->database;
    const Transaction transaction(database);
    Statement(database, "INSERT INTO verdicts (run, last_result) VALUES (?, ?)")
        .bind(run.id, last_result(database, run.problem, any_run))
        .run();
    const std::int64_t id = database.last_id();
    Statement insert(database, fmt::format("INSERT INTO finalists (verdict, place, low_ms, high_ms, is_tied, "
                                           "is_default, {}) VALUES (?, ?, ?, ?, ?, ?, {})",
                                           outcome_columns, outcome_slots));
    std::int64_t place = 0;
    for (const Finalist& finalist : ranking) {
        insert.bind(id, ++place, finalist.low_ms, finalist.high_ms, std::int64_t{finalist.is_tied},
                    std::int64_t{finalist.is_default});
        bind_outcome(insert, finalist.config, finalist.outcome).run();
    }
    transaction.commit();
}

void Store::label_run(RunId run, const std::string& label)
{
    const Connection& database = state_->database;
    const Transaction transaction(database);
    if (!Statement(database, "SELECT 1 FROM runs WHERE id = ?").bind(run).next_row())
        throw InputError(fmt::format("{} has no run {}", database.name(), run));
    Statement(database, "UPDATE runs SET label = iif(id = ?1, ?2, '') WHERE id = ?1 OR label = ?2")
        .bind(run, label)
        .run();
    transaction.commit();
}

std::vector<StoredProblem> Store::problems(std::optional<RunId> as_of) const
{
    const Connection& database = state_->database;
    Statement row(database,
                  "SELECT p.id, name, device, identity, parameters, variables, metric_names, "
                  "objectives, r.id, seed FROM problems p JOIN runs r ON r.id = (SELECT max(id) FROM runs "
                  "WHERE problem = p.id AND id <= ?) ORDER BY r.id");
    std::vector<StoredProblem> problems;
    for (row.bind(as_of.value_or(any_run)); row.next_row();) {
        StoredProblem& problem = problems.emplace_back();
        problem.id = row.integer();
        problem.info.name = row.text();
        read_column(database, row, problem.info.device);
        read_column(database, row, problem.info.identity);
        read_column(database, row, problem.parameters);
        read_column(database, row, problem.info.variables);
        read_column(database, row, problem.info.metric_names);
        read_column(database, row, problem.info.objectives);
        problem.latest_run = row.integer();
        problem.seed = static_cast<std::uint64_t>(row.integer());
    }
    return problems;
}

std::vector<StoredRun> Store::runs(ProblemId problem) const
{
    Statement row(state_->database,
                  "SELECT r.id, started, strategy, seed, label, ifnull(added, 0) FROM runs r LEFT JOIN "
                  "(SELECT run, count(*) added FROM results WHERE problem = ?1 GROUP BY run) ON run = r.id "
                  "WHERE problem = ?1 ORDER BY r.id");
    std::vector<StoredRun> runs;
    for (row.bind(problem); row.next_row();)
        runs.push_back({.id = row.integer(),
                        .problem = problem,
                        .started = std::string(row.text()),
                        .strategy = std::string(row.text()),
                        .seed = static_cast<std::uint64_t>(row.integer()),
                        .label = std::string(row.text()),
                        .result_count = static_cast<std::uint64_t>(row.integer())});
    return runs;
}

bool Store::has_results(ProblemId problem, std::optional<RunId> as_of) const
{
    return last_result(state_->database, problem, as_of.value_or(any_run)) != 0;
}

bool Store::has_failed(ProblemId problem, const Configuration& config, std::optional<RunId> as_of) const
{
    Statement row(state_->database, "SELECT status FROM results WHERE problem = ? AND run <= ? "
                                    "AND config_key = ? ORDER BY id DESC");
    return (row.bind(problem, as_of.value_or(any_run), key_of(config)).next_row() &&
            row.text() != to_string(Status::ok)) ||
           wrong_under_other_seeds(problem, as_of).contains(key_of(config));
}

std::map<std::string, StoredResult> Store::wrong_under_other_seeds(ProblemId problem,
                                                                   std::optional<RunId> as_of) const
{
    const Connection& database = state_->database;
    // Format 1 kept no family. There, other inputs under another seed are taken to differ by the seed alone.
    Statement kin(database, R"(
        SELECT other.id, max(r.seed) FROM problems this, runs r CROSS JOIN problems other
        WHERE this.id = ?1 AND r.seed != (SELECT max(seed) FROM runs WHERE problem = ?1)
          AND other.id = r.problem AND other.id != ?1 AND other.name = this.name
          AND json_extract(other.device, '$.name', '$.compute_units', '$.driver') =
              json_extract(this.device, '$.name', '$.compute_units', '$.driver')
          AND iif(other.family != '' AND this.family != '', other.family = this.family,
                  json_remove(other.identity, '$.inputs') = json_remove(this.identity, '$.inputs'))
        GROUP BY other.id)");
    std::map<std::string, StoredResult> wrong;
    for (kin.bind(problem); kin.next_row();) {
        const ProblemId other = kin.integer();
        const auto seed = static_cast<std::uint64_t>(kin.integer());
        for (StoredResult& result : latest_with(database, other, "'incorrect', 'crashed'", as_of)) {
            result.outcome.message = fmt::format("when tuned with seed {}: {}", seed, result.outcome.message);
            wrong.emplace(key_of(result.config), std::move(result));
        }
    }
    return wrong;
}

std::vector<StoredResult> Store::wrong_results(ProblemId problem, std::optional<RunId> as_of) const
{
    auto wrong = wrong_under_other_seeds(problem, as_of);
    for (StoredResult& result :
         latest_with(state_->database, problem, "'incorrect', 'crashed', 'launch_error'", as_of))
        wrong[key_of(result.config)] = result;
    const auto results = std::views::values(wrong);
    return {results.begin(), results.end()};
}

std::vector<StoredResult> Store::results(ProblemId problem, std::optional<RunId> as_of) const
{
    const Connection& database = state_->database;
    const std::vector<Objective> objectives = objectives_at(database, problem, as_of.value_or(any_run));
    Statement row(database, fmt::format("SELECT run, at_ms, timestamp, other_fields, {} FROM results "
                                        "WHERE id IN ({}) ORDER BY id",
                                        outcome_columns, latest_results));
    const auto wrong = wrong_under_other_seeds(problem, as_of);
    std::vector<StoredResult> results;
    for (row.bind(problem, as_of.value_or(any_run)); row.next_row();) {
        StoredResult& result = results.emplace_back();
        result.run = row.integer();
        result.at_ms = row.real();
        result.timestamp = row.text();
        result.other_fields = row.text();
        read_outcome(database, row, result.config, result.outcome);
        if (!wrong.empty() && result.outcome.is_ok())
            if (const auto found = wrong.find(key_of(result.config)); found != wrong.end())
                result.outcome = found->second.outcome;
        result.outcome.costs = costs_of(result.outcome, objectives);
    }
    return results;
}

void Store::for_each_outcome(ProblemId problem,
                             const std::function<void(std::string_view, const Outcome&)>& visit) const
{
    // The key stands for the configuration, which would take most of the time to decode.
    Statement row(
        state_->database,
        fmt::format("SELECT config_key, '{{}}' AS {} FROM results WHERE problem = ?", outcome_columns));
    for (row.bind(problem); row.next_row();) {
        const std::string_view key = row.text();
        StoredResult result;
        read_outcome(state_->database, row, result.config, result.outcome);
        visit(key, result.outcome);
    }
}

Ranking Store::ranking(ProblemId problem, std::optional<RunId> as_of) const
{
    const Connection& database = state_->database;
    const RunId last_run = as_of.value_or(any_run);
    Statement latest(database, "SELECT v.id, run, last_result FROM verdicts v JOIN runs r ON r.id = run "
                               "WHERE problem = ? AND run <= ? ORDER BY v.id DESC");
    if (!latest.bind(problem, last_run).next_row())
        return {};
    const std::int64_t id = latest.integer();
    const std::vector<Objective> objectives = objectives_at(database, problem, latest.integer());
    if (last_result(database, problem, last_run) > latest.integer() ||
        objectives != objectives_at(database, problem, last_run))
        return {};

    Statement row(database, fmt::format("SELECT low_ms, high_ms, is_tied, is_default, {} FROM finalists "
                                        "WHERE verdict = ? ORDER BY place",
                                        outcome_columns));
    Ranking ranking;
    for (row.bind(id); row.next_row();) {
        Finalist& finalist = ranking.emplace_back();
        finalist.low_ms = row.real();
        finalist.high_ms = row.real();
        finalist.is_tied = row.integer() != 0;
        finalist.is_default = row.integer() != 0;
        read_outcome(database, row, finalist.config, finalist.outcome);
        finalist.outcome.costs = costs_of(finalist.outcome, objectives);
    }
    return ranking;
}

std::filesystem::path default_store_path()
{
    const char* path = std::getenv("HONE_DB");
    return path != nullptr && *path != 0 ? path : "hone.db";
}

}  // namespace hone::detail
