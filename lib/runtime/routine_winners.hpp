#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "results/store/winner.hpp"

namespace hone::detail {

/// The winners files of configs/, embedded at build time.
[[nodiscard]] const Named<std::string_view>& shipped_files();

/// An empty path stands for the default database, and one that does not exist holds none.
[[nodiscard]] std::vector<WinnerEntry> entries_if_any(const std::filesystem::path& database);

/// The path, if the caller or $HONE_DB named a database and it does not exist. Else empty.
[[nodiscard]] std::string missing_named_database(const std::filesystem::path& database);

/// None if there is no such routine.
[[nodiscard]] std::vector<WinnerEntry> shipped_entries(const std::string& routine);

/// The shipped winners of a routine, then those of the database, so that the user's own win a tie.
[[nodiscard]] std::vector<WinnerEntry> routine_entries(const std::string& routine,
                                                       const std::filesystem::path& database);

/// A winner says little about another kind of processor, whose registers and caches differ.
[[nodiscard]] bool is_kin(const Device& ours, const Device& theirs);

}  // namespace hone::detail
