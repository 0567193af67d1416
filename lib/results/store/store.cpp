#include "results/store/store.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "base/os/system.hpp"
#include "base/text.hpp"
#include "plan/likeness.hpp"
#include "results/store/json_column.hpp"

namespace hone::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are stored as little-endian doubles");

/// What `results` and `finalists` share, in the order of `bind_outcome` and `read_outcome`.
constexpr std::string_view outcome_columns = "config, status, verified, time_ms, compile_ms, verify_ms, "
                                             "measure_ms, observed, metrics, samples_ms, message, "
                                             "confirmed, doubts, kernels";
constexpr std::string_view outcome_slots = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?";

Statement& bind_outcome(Statement& insert, const Configuration& config, const Outcome& outcome)
{
    return insert.bind_more(encode_as_text(config), to_string(outcome.status), std::int64_t{outcome.verified},
                            outcome.time_ms, outcome.spent.compile_ms, outcome.spent.verify_ms,
                            outcome.spent.measure_ms, column_of(outcome.observed), column_of(outcome.metrics),
                            std::as_bytes(std::span(outcome.samples_ms)), outcome.message,
                            std::int64_t{outcome.is_confirmed}, join(outcome.doubts, "\n"),
                            column_of(outcome.kernels));
}

void read_outcome(Statement& row, Configuration& config, Outcome& outcome)
{
    read_column(row, config);
    const std::optional<Status> status = parse_status(row.text());
    if (!status)
        row.connection().fail_as_damaged("a result has an unknown status");
    outcome.status = *status;
    outcome.verified = row.integer() != 0;
    outcome.time_ms = row.real();
    outcome.spent = {.compile_ms = row.real(), .verify_ms = row.real(), .measure_ms = row.real()};
    read_column(row, outcome.observed);
    read_column(row, outcome.metrics);
    const std::string_view samples = row.text();
    if (samples.size() % sizeof(double) != 0)
        row.connection().fail_as_damaged("a result's samples are cut short");
    outcome.samples_ms.resize(samples.size() / sizeof(double));
    std::ranges::copy(samples, reinterpret_cast<char*>(outcome.samples_ms.data()));
    outcome.message = row.text();
    outcome.is_confirmed = row.integer() != 0;
    if (const std::string_view doubts = row.text(); !doubts.empty())
        outcome.doubts = split(doubts, '\n');
    read_column(row, outcome.kernels);
}

/// The latest result of each configuration, in the order stored, if it meets a `condition` in SQL.
std::vector<StoredResult> latest_results(const Connection& database, ProblemId problem, RunId as_of,
                                         std::string_view condition = "1")
{
    Statement row(database,
                  fmt::format("SELECT run, at_ms, timestamp, other_fields, {} FROM results WHERE id IN "
                              "(SELECT max(id) FROM results WHERE problem = ? AND run <= ? GROUP BY "
                              "config_key) AND {} ORDER BY id",
                              outcome_columns, condition));
    std::vector<StoredResult> results;
    for (row.bind(problem, as_of); row.next_row();) {
        StoredResult& result = results.emplace_back();
        result.run = row.integer();
        result.at_ms = row.real();
        result.timestamp = row.text();
        result.other_fields = row.text();
        read_outcome(row, result.config, result.outcome);
    }
    return results;
}

std::vector<Objective> objectives_at(const Connection& database, ProblemId problem, RunId as_of)
{
    Statement row(database, "SELECT objectives FROM runs WHERE problem = ? AND id <= ? ORDER BY id DESC");
    std::vector<Objective> objectives;
    if (row.bind(problem, as_of).next_row())
        read_column(row, objectives);
    return objectives;
}

std::int64_t last_result(const Connection& database, ProblemId problem, RunId as_of)
{
    Statement row(database, "SELECT id FROM results WHERE problem = ? AND run <= ? ORDER BY id DESC");
    return row.bind(problem, as_of).next_row() ? row.integer() : 0;
}

}  // namespace

Store::Store(const std::filesystem::path& path, Access access)
    : database_(std::make_unique<Connection>(access == Access::read ? open_database_to_read(path)
                                                                    : open_database_to_write(path))),
      add_result_(*database_, fmt::format("INSERT INTO results (problem, run, config_key, at_ms, timestamp, "
                                          "other_fields, {}) VALUES (?, ?, ?, ?, ?, ?, {})",
                                          outcome_columns, outcome_slots))
{
}

void Store::add(const StoredRun& run, const Configuration& config, const Outcome& outcome, double at_ms,
                std::string_view timestamp, std::string_view other_fields)
{
    add_result_.bind(run.problem, run.id, key_of(config), at_ms, timestamp, other_fields);
    bind_outcome(add_result_, config, outcome).run();
}

void Store::confirm(ProblemId problem, const Configuration& config, const Outcome& outcome)
{
    Statement(*database_, "UPDATE results SET confirmed = 1, doubts = ? WHERE status = 'ok' AND id = "
                          "(SELECT max(id) FROM results WHERE problem = ? AND config_key = ?)")
        .bind(join(outcome.doubts, "\n"), problem, key_of(config))
        .run();
}

void Store::update_metrics(ProblemId problem, const std::vector<std::pair<Configuration, Metrics>>& metrics)
{
    if (metrics.empty())
        return;
    atomically([&] {
        std::unordered_map<std::string, std::int64_t> latest;
        Statement row(*database_, "SELECT config_key, id FROM results WHERE problem = ? ORDER BY id");
        for (row.bind(problem); row.next_row();) {
            const std::string key(row.text());
            latest[key] = row.integer();
        }
        Statement update(*database_, "UPDATE results SET metrics = ? WHERE id = ?");
        for (const auto& [config, values] : metrics)
            if (const auto found = latest.find(key_of(config)); found != latest.end())
                update.bind(column_of(values), found->second).run();
    });
}

void Store::save_ranking(const StoredRun& run, const Ranking& ranking)
{
    atomically([&] {
        Statement(*database_, "INSERT INTO verdicts (run, last_result) VALUES (?, ?)")
            .bind(run.id, last_result(*database_, run.problem, any_run))
            .run();
        const std::int64_t id = database_->last_id();
        Statement insert(*database_,
                         fmt::format("INSERT INTO finalists (verdict, place, low_ms, high_ms, is_tied, "
                                     "is_default, {}) VALUES (?, ?, ?, ?, ?, ?, {})",
                                     outcome_columns, outcome_slots));
        std::int64_t place = 0;
        for (const Finalist& finalist : ranking) {
            insert.bind(id, ++place, finalist.low_ms, finalist.high_ms, std::int64_t{finalist.is_tied},
                        std::int64_t{finalist.is_default});
            bind_outcome(insert, finalist.config, finalist.outcome).run();
        }
    });
}

bool Store::has_results(ProblemId problem, RunId as_of) const
{
    return last_result(*database_, problem, as_of) != 0;
}

bool Store::has_failed(ProblemId problem, const Configuration& config, RunId as_of) const
{
    Statement row(*database_, "SELECT status FROM results WHERE problem = ? AND run <= ? "
                              "AND config_key = ? ORDER BY id DESC");
    return (row.bind(problem, as_of, key_of(config)).next_row() && row.text() != to_string(Status::ok)) ||
           wrong_under_other_seeds(problem, as_of).contains(key_of(config));
}

std::map<std::string, StoredResult> Store::wrong_under_other_seeds(ProblemId problem, RunId as_of) const
{
    // Format 1 kept no family. There, other inputs under another seed are taken to differ by the seed alone.
    Statement kin(*database_, R"(
        SELECT other.id, max(r.seed), this.device, other.device
        FROM problems this, runs r CROSS JOIN problems other
        WHERE this.id = ?1 AND r.seed != (SELECT max(seed) FROM runs WHERE problem = ?1)
          AND other.id = r.problem AND other.id != ?1 AND other.name = this.name
          AND iif(other.family != '' AND this.family != '', other.family = this.family,
                  json_remove(other.identity, '$.inputs') = json_remove(this.identity, '$.inputs'))
        GROUP BY other.id)");
    std::map<std::string, StoredResult> wrong;
    for (kin.bind(problem); kin.next_row();) {
        const ProblemId other = kin.integer();
        const auto seed = static_cast<std::uint64_t>(kin.integer());
        Device ours, theirs;
        read_column(kin, ours);
        read_column(kin, theirs);
        if (likeness(ours, theirs) != Likeness::interchangeable)
            continue;
        for (StoredResult& result :
             latest_results(*database_, other, as_of, "status IN ('incorrect', 'crashed')")) {
            result.outcome.message = fmt::format("when tuned with seed {}: {}", seed, result.outcome.message);
            wrong.emplace(key_of(result.config), std::move(result));
        }
    }
    return wrong;
}

std::vector<WrongConfig> Store::wrong_configs(ProblemId problem, RunId as_of) const
{
    auto wrong = wrong_under_other_seeds(problem, as_of);
    for (StoredResult& result :
         latest_results(*database_, problem, as_of, "status IN ('incorrect', 'crashed', 'launch_error')"))
        wrong[key_of(result.config)] = result;
    std::vector<WrongConfig> configs;
    configs.reserve(wrong.size());
    for (const auto& [key, result] : wrong)
        configs.push_back({result.config, result.outcome.status, result.outcome.message});
    return configs;
}

std::vector<StoredResult> Store::results(ProblemId problem, RunId as_of) const
{
    const std::vector<Objective> objectives = objectives_at(*database_, problem, as_of);
    const auto wrong = wrong_under_other_seeds(problem, as_of);
    std::vector<StoredResult> results = latest_results(*database_, problem, as_of);
    for (StoredResult& result : results) {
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
    Statement row(*database_, fmt::format("SELECT config_key, '{{}}' AS {} FROM results WHERE problem = ?",
                                          outcome_columns));
    for (row.bind(problem); row.next_row();) {
        const std::string_view key = row.text();
        StoredResult result;
        read_outcome(row, result.config, result.outcome);
        visit(key, result.outcome);
    }
}

Ranking Store::ranking(ProblemId problem, RunId as_of) const
{
    Statement latest(*database_, "SELECT v.id, run, last_result FROM verdicts v JOIN runs r ON r.id = run "
                                 "WHERE problem = ? AND run <= ? ORDER BY v.id DESC");
    if (!latest.bind(problem, as_of).next_row())
        return {};
    const std::int64_t id = latest.integer();
    const std::vector<Objective> objectives = objectives_at(*database_, problem, latest.integer());
    if (last_result(*database_, problem, as_of) > latest.integer() ||
        objectives != objectives_at(*database_, problem, as_of))
        return {};

    Statement row(*database_, fmt::format("SELECT low_ms, high_ms, is_tied, is_default, {} FROM finalists "
                                          "WHERE verdict = ? ORDER BY place",
                                          outcome_columns));
    Ranking ranking;
    for (row.bind(id); row.next_row();) {
        Finalist& finalist = ranking.emplace_back();
        finalist.low_ms = row.real();
        finalist.high_ms = row.real();
        finalist.is_tied = row.integer() != 0;
        finalist.is_default = row.integer() != 0;
        read_outcome(row, finalist.config, finalist.outcome);
        finalist.outcome.costs = costs_of(finalist.outcome, objectives);
    }
    return ranking;
}

std::filesystem::path default_store_path()
{
    return environment_variable("HONE_DB").value_or("hone.db");
}

}  // namespace hone::detail
