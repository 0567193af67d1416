#include "runtime/routine_winners.hpp"

#include <algorithm>

#include "base/os/system.hpp"
#include "results/store/store.hpp"

namespace hone::detail {

std::vector<WinnerEntry> entries_if_any(const std::filesystem::path& database)
{
    const auto path = database.empty() ? default_store_path() : database;
    std::error_code ignored;
    const bool is_missing = status(path, ignored).type() == std::filesystem::file_type::not_found;
    return is_missing ? std::vector<WinnerEntry>() : read_winner_entries(path);
}

std::string missing_named_database(const std::filesystem::path& database)
{
    const std::string path =
        database.empty() ? environment_variable("HONE_DB").value_or("") : database.string();
    std::error_code ignored;
    return path == ":memory:" || std::filesystem::exists(path, ignored) ? "" : path;
}

std::vector<WinnerEntry> shipped_entries(const std::string& routine)
{
    const std::string file = routine + "_winners.json";
    const std::string_view* text = shipped_files().find(file);
    return text != nullptr ? parse_winners(*text, file) : std::vector<WinnerEntry>();
}

std::vector<WinnerEntry> routine_entries(const std::string& routine, const std::filesystem::path& database)
{
    std::vector<WinnerEntry> winners = shipped_entries(routine);
    std::ranges::move(entries_if_any(database), std::back_inserter(winners));
    return winners;
}

bool is_kin(const Device& ours, const Device& theirs)
{
    return ours.name == theirs.name ||
           (ours.compute_capability > 0 && ours.compute_capability == theirs.compute_capability);
}

}  // namespace hone::detail
