#include "runtime/stored_winners.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "plan/identity.hpp"
#include "plan/likeness.hpp"
#include "results/store/encoding.hpp"
#include "results/store/record.hpp"

namespace hone::detail {
namespace {

/// Empty if the routine no longer has that problem or configuration, or never had: a user's own campaign may
/// have its name.
std::string present_plan_digest(const Winner& winner, const RoutineKind& kind)
{
    try {
        const auto routine = kind.make(winner.problem.variables, winner.problem.device);
        return routine->obstacle(winner.config) ? "" : digest_of(routine->plan(winner.config));
    } catch (const InputError&) {
        return "";
    }
}

/// A winner found on other inputs is still the one to run on these.
bool differs_only_in_data(const ProblemInfo& present, const WinnerEntry& entry, const RoutineKind* routine)
{
    const ProblemInfo& tuned = entry.problem;
    if (present.name != tuned.name || likeness(present.device, tuned.device) != Likeness::interchangeable)
        return false;
    if (present.variables == tuned.variables)
        if (const auto is_current = has_current_plan(entry, routine))
            return *is_current && agree_on(present.identity, tuned.identity, "measurement");
    return std::ranges::all_of(present.identity, [&](const auto& part) {
        return part.first == "inputs" || part.first == "verification" ||
               agree_on(present.identity, tuned.identity, part.first);
    });
}

}  // namespace

std::string missing_named_database(const std::filesystem::path& database)
{
    const std::string path =
        database.empty() ? environment_variable("HONE_DB").value_or("") : database.string();
    std::error_code ignored;
    return path == ":memory:" || std::filesystem::exists(path, ignored) ? "" : path;
}

std::vector<WinnerEntry> shipped_entries(const RoutineKind* routine)
{
    if (routine == nullptr || routine->winners.empty())
        return {};
    return parse_winners(routine->winners, routine->name + "_winners.json");
}

Variables with_later_variables(Variables tuned, const RoutineKind* routine)
{
    if (routine != nullptr)
        for (const auto& [name, value] : routine->defaults)
            if (!tuned.contains(name))
                tuned.set(name, value);
    return tuned;
}

std::optional<bool> has_current_plan(const WinnerEntry& entry, const RoutineKind* routine)
{
    if (routine == nullptr || !entry.winner || entry.winner->plan_digest.empty())
        return std::nullopt;
    return entry.winner->plan_digest == present_plan_digest(*entry.winner, *routine);
}

void record_plan(WinnerEntry& entry, const RoutineKind* routine)
{
    if (routine == nullptr || !entry.winner || !entry.winner->plan_digest.empty())
        return;
    const ProblemInfo& tuned = entry.problem;
    std::string digest = present_plan_digest(*entry.winner, *routine);
    if (digest.empty())
        return;
    const Named<std::string> present = routine->make(tuned.variables, tuned.device)->identity();
    if (std::ranges::all_of(present,
                            [&](const auto& part) { return agree_on(present, tuned.identity, part.first); }))
        entry.winner->plan_digest = std::move(digest);
}

std::optional<ValueIndices> measured_winner(const Problem& problem, const std::filesystem::path& database,
                                            const RoutineKind* routine, std::vector<std::string>& notices)
{
    const auto path = database.empty() ? default_store_path() : database;
    if (const auto missing = missing_named_database(database); !missing.empty())
        notices.push_back("there is no database " + missing);
    std::vector<Winner> winners;  // the most recently tuned last
    const auto add_from_file = [&](std::vector<WinnerEntry> entries, bool tells_why_not) {
        for (WinnerEntry& entry : entries) {
            if (!entry.winner || !differs_only_in_data(problem.info(), entry, routine))
                continue;
            if (const auto reason = restate(*entry.winner, problem); !reason)
                winners.push_back(std::move(*entry.winner));
            else if (tells_why_not)
                notices.push_back(*reason);
        }
    };
    if (exists(path) && is_database(path)) {
        const Store store(path, Store::Access::read);
        for (const StoredProblem& stored : store.problems())
            if (differs_only_in_data(problem.info(), {stored.info}, routine))
                if (auto winner = winner_of(restate(read_record(store, stored), problem)))
                    winners.push_back(std::move(*winner));
    } else if (exists(path)) {
        add_from_file(read_winner_entries(path), true);
    }
    if (winners.empty())
        add_from_file(shipped_entries(routine), false);
    if (winners.empty())
        return std::nullopt;
    const auto on_this_data = std::ranges::find_if(winners, [&](const Winner& winner) {
        return changed_parts(winner.problem.identity, problem.info().identity).empty();
    });
    return problem.space().find(on_this_data != winners.end() ? on_this_data->config : winners.back().config);
}

}  // namespace hone::detail
