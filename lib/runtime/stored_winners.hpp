#pragma once

#include <filesystem>
#include <vector>

#include "plan/routine.hpp"
#include "results/store/winner.hpp"

namespace hone::detail {

/// The path, if the caller or $HONE_DB named a database and it does not exist. Else empty.
[[nodiscard]] std::string missing_named_database(const std::filesystem::path& database);

/// None for null.
[[nodiscard]] std::vector<WinnerEntry> shipped_entries(const RoutineKind* routine);

/// Whether the winner still builds and launches what it did when it was timed. Nothing if it is no routine's,
/// or has no Winner::plan_digest; then only its problem's identity can tell, which covers every method.
[[nodiscard]] std::optional<bool> has_current_plan(const WinnerEntry& entry, const RoutineKind* routine);

/// Gives the winner its Winner::plan_digest, if it has none and its identity shows that it is current.
void record_plan(WinnerEntry& entry, const RoutineKind* routine);

/// The winner that was timed for this very problem with this driver, on whatever data: the database's, else a
/// shipped one. It takes no guess, as a Dispatcher would.
[[nodiscard]] std::optional<ValueIndices> measured_winner(const Problem& problem,
                                                          const std::filesystem::path& database,
                                                          const RoutineKind* routine,
                                                          std::vector<std::string>& notices);

/// A variable that a routine has gained since a tuning was at its default then.
[[nodiscard]] Variables with_later_variables(Variables tuned, const RoutineKind* routine);

}  // namespace hone::detail
