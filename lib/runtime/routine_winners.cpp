#include "runtime/routine_winners.hpp"

#include <algorithm>

#include "store/store.hpp"

namespace hone::detail {

std::vector<Winner> routine_winners(const std::string& routine, const std::filesystem::path& database)
{
    std::vector<Winner> winners;
    const std::string file = routine + "_winners.json";
    if (const std::string_view* text = shipped_files().find(file))
        for (const Standing& standing : parse_winners(*text, file))
            if (standing.winner)
                winners.push_back(*standing.winner);
    const std::filesystem::path path = database.empty() ? default_store_path() : database;
    if (std::error_code ignored; exists(path, ignored))
        std::ranges::move(read_winners(path), std::back_inserter(winners));
    return winners;
}

bool is_kin(const Device& ours, const Device& theirs)
{
    return ours.name == theirs.name ||
           (ours.compute_capability > 0 && ours.compute_capability == theirs.compute_capability);
}

}  // namespace hone::detail
