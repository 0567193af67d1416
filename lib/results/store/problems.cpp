// The store's problems and their runs: which stored problem a campaign's results belong to.

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "plan/identity.hpp"
#include "plan/likeness.hpp"
#include "results/store/json_column.hpp"
#include "results/store/store.hpp"

namespace hone::detail {
namespace {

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

/// The problem's own key, unless it is stored only under a name that its device had before.
std::string key_under_any_name(const Connection& database, const ProblemInfo& info)
{
    const auto is_stored = [&](const std::string& key) {
        return Statement(database, "SELECT 1 FROM problems WHERE key = ?").bind(key).next_row();
    };
    std::string own = problem_key(info);
    if (is_stored(own))
        return own;
    Statement row(database,
                  "SELECT device FROM problems WHERE name = ? GROUP BY device ORDER BY max(id) DESC");
    for (row.bind(info.name); row.next_row();) {
        ProblemInfo former{.name = info.name, .identity = info.identity};
        read_column(row, former.device);
        if (likeness(former.device, info.device) == Likeness::interchangeable)
            if (std::string key = problem_key(former); is_stored(key))
                return key;
    }
    return own;
}

/// The key that the problem is stored under, which is an earlier one's if only its device's name or its list
/// of files to include has changed since. That problem's identity then takes in the files of `info`, if
/// `updates`.
std::string stored_key(const Connection& database, const ProblemInfo& info, bool updates)
{
    if (!info.identity.contains(source_piece_name("")))
        return key_under_any_name(database, info);
    Statement row(database, "SELECT key, device, identity FROM problems p WHERE name = ? "
                            "ORDER BY (SELECT max(id) FROM runs WHERE problem = p.id) DESC");
    for (row.bind(info.name); row.next_row();) {
        std::string key(row.text());
        ProblemInfo stored;
        read_column(row, stored.device);
        read_column(row, stored.identity);
        if (likeness(stored.device, info.device) != Likeness::interchangeable ||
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
    read_column(row, earlier);
    Statement(database, "UPDATE problems SET device = ?, parameters = ?, family = ? WHERE id = ?")
        .bind(column_of(info.device), column_of(merged(parameters, earlier)), info.family, id)
        .run();
    // The key follows the device's name, or it could not be worked out from the row after another renaming.
    if (!info.identity.contains(source_piece_name("")))
        Statement(database, "UPDATE problems SET key = ? WHERE id = ?").bind(problem_key(info), id).run();
    return id;
}

/// Each as words that follow "they were measured".
std::vector<std::string> differences(const ProblemInfo& stored, const ProblemInfo& wanted)
{
    std::vector<std::string> found;
    const Likeness grade = likeness(stored.device, wanted.device);
    if (grade < Likeness::same_model)
        found.push_back(stable_name(stored.device.name) == stable_name(wanted.device.name)
                            ? fmt::format("on another model of {} ({} compute units)", stored.device.name,
                                          stored.device.compute_units)
                            : fmt::format("on another device ({})", stored.device.name));
    else if (stored.device.driver != wanted.device.driver)
        found.push_back(fmt::format("with driver {}, not {}", stored.device.driver, wanted.device.driver));
    else if (grade != Likeness::interchangeable)
        found.push_back(fmt::format("on {} of {}", stored.device.name, stored.device.platform));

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

std::optional<ProblemId> Store::find(const ProblemInfo& info) const
{
    Statement row(*database_, "SELECT id FROM problems WHERE key = ?");
    return row.bind(stored_key(*database_, info, false)).next_row() ? std::optional(row.integer())
                                                                    : std::nullopt;
}

std::optional<std::string> Store::explain_miss(const ProblemInfo& info) const
{
    std::optional<std::vector<std::string>> closest;
    for (const StoredProblem& stored : problems()) {
        if (stored.info.name != info.name || !has_results(stored.id))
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

void Store::adopt(const ProblemInfo& info, const Named<std::string>& former)
{
    const auto id = find({.name = info.name, .device = info.device, .identity = former});
    for (const StoredProblem& stored : problems())
        if (stored.id == id)
            Statement(*database_, "UPDATE OR IGNORE problems SET key = ?, identity = ? WHERE id = ?")
                .bind(problem_key(info), column_of(with_pieces_of(stored.info.identity, info.identity)),
                      stored.id)
                .run();
}

StoredRun Store::begin_run(const ProblemInfo& info, const std::vector<Parameter>& parameters,
                           const std::string& strategy, std::uint64_t seed)
{
    StoredRun run{.strategy = strategy, .seed = seed};
    atomically([&] {
        run.problem = save_problem(*database_, info, parameters);
        if (Statement now(*database_, "SELECT strftime('%Y-%m-%dT%H:%M:%SZ', 'now')"); now.next_row())
            run.started = now.text();
        Statement(*database_,
                  "INSERT INTO runs (problem, started, strategy, seed, label, variables, metric_names, "
                  "objectives, space, hone_version) VALUES (?, ?, ?, ?, '', ?, ?, ?, ?, '" HONE_VERSION "')")
            .bind(run.problem, run.started, strategy, static_cast<std::int64_t>(seed),
                  column_of(info.variables), column_of(info.metric_names), column_of(info.objectives),
                  column_of(info.space))
            .run();
        run.id = database_->last_id();
    });
    return run;
}

void Store::label_run(RunId run, const std::string& label)
{
    atomically([&] {
        if (!Statement(*database_, "SELECT 1 FROM runs WHERE id = ?").bind(run).next_row())
            throw InputError(fmt::format("{} has no run {}", database_->name(), run));
        Statement(*database_, "UPDATE runs SET label = iif(id = ?1, ?2, '') WHERE id = ?1 OR label = ?2")
            .bind(run, label)
            .run();
    });
}

std::vector<StoredProblem> Store::problems(RunId as_of) const
{
    Statement row(
        *database_,
        "SELECT p.id, name, device, identity, parameters, variables, metric_names, "
        "objectives, space, r.id, seed FROM problems p JOIN runs r ON r.id = (SELECT max(id) FROM runs "
        "WHERE problem = p.id AND id <= ?) ORDER BY r.id");
    std::vector<StoredProblem> problems;
    for (row.bind(as_of); row.next_row();) {
        StoredProblem& problem = problems.emplace_back();
        problem.id = row.integer();
        problem.info.name = row.text();
        read_column(row, problem.info.device);
        read_column(row, problem.info.identity);
        read_column(row, problem.parameters);
        read_column(row, problem.info.variables);
        read_column(row, problem.info.metric_names);
        read_column(row, problem.info.objectives);
        read_column(row, problem.info.space);
        problem.latest_run = row.integer();
        problem.seed = static_cast<std::uint64_t>(row.integer());
    }
    return problems;
}

std::vector<StoredRun> Store::runs(ProblemId problem) const
{
    Statement row(*database_,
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

}  // namespace hone::detail
