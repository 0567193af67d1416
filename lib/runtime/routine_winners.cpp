#include "runtime/routine_winners.hpp"

#include <algorithm>

#include "os/system.hpp"
#include "store/store.hpp"

namespace hone::detail {

std::vector<Standing> standings_if_any(const std::filesystem::path& database)
{
    const auto path = database.empty() ? default_store_path() : database;
    std::error_code ignored;
    const bool is_missing = status(path, ignored).type() == std::filesystem::file_type::not_found;
    return is_missing ? std::vector<Standing>() : read_standings(path);
}

std::string missing_named_database(const std::filesystem::path& database)
{
    const std::string path =
        database.empty() ? environment_variable("HONE_DB").value_or("") : database.string();
    std::error_code ignored;
    return path == ":memory:" || std::filesystem::exists(path, ignored) ? "" : path;
}

std::vector<Standing> shipped_standings(const std::string& routine)
{
    const std::string file = routine + "_winners.json";
    const std::string_view* text = shipped_files().find(file);
    return text != nullptr ? parse_winners(*text, file) : std::vector<Standing>();
}

std::vector<Standing> routine_standings(const std::string& routine, const std::filesystem::path& database)
{
    std::vector<Standing> winners = shipped_standings(routine);
    std::ranges::move(standings_if_any(database), std::back_inserter(winners));
    return winners;
}

bool is_kin(const Device& ours, const Device& theirs)
{
    return ours.name == theirs.name ||
           (ours.compute_capability > 0 && ours.compute_capability == theirs.compute_capability);
}

}  // namespace hone::detail
