#include "runtime/routine_winners.hpp"

#include <algorithm>

#include "store/store.hpp"

namespace hone::detail {

std::vector<Winner> winners_if_any(const std::filesystem::path& database)
{
    const auto path = database.empty() ? default_store_path() : database;
    std::error_code ignored;
    const bool is_missing = status(path, ignored).type() == std::filesystem::file_type::not_found;
    return is_missing ? std::vector<Winner>() : read_winners(path);
}

std::vector<Winner> shipped_winners(const std::string& routine)
{
    std::vector<Winner> winners;
    const std::string file = routine + "_winners.json";
    if (const std::string_view* text = shipped_files().find(file))
        for (const Standing& standing : parse_winners(*text, file))
            if (standing.winner)
                winners.push_back(*standing.winner);
    return winners;
}

std::vector<Winner> routine_winners(const std::string& routine, const std::filesystem::path& database)
{
    std::vector<Winner> winners = shipped_winners(routine);
    std::ranges::move(winners_if_any(database), std::back_inserter(winners));
    return winners;
}

bool is_kin(const Device& ours, const Device& theirs)
{
    return ours.name == theirs.name ||
           (ours.compute_capability > 0 && ours.compute_capability == theirs.compute_capability);
}

}  // namespace hone::detail
