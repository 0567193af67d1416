#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/routine.hpp"
#include "results/store/record.hpp"

namespace hone::detail {

/// What a list of builds lacks, for a plan with steps.
inline constexpr std::string_view steps_left_out =
    "each kernel is listed once, with the sizes of its first launch; the campaign's loops, swaps, fills and "
    "copies are left to your program, or to hone::TunedKernel";

/// A row for each result, with a column for each variable, parameter and metric that any of them has.
[[nodiscard]] std::string format_csv(const std::vector<ProblemRecord>& records);

/// A test suite for each problem, and a test case for each configuration.
[[nodiscard]] std::string format_junit(const std::vector<ProblemRecord>& records);

/// A list with, for each problem, what `format_best_json` gives and `results`.
[[nodiscard]] std::string format_json(const std::vector<ProblemRecord>& records);

/// `campaign`, `device`, `variables`, `best` (null without a winner) and `ties`: one object, or a list if
/// there are several. Each entry has an entry in `fronts`, which unless empty becomes its `pareto_front`.
[[nodiscard]] std::string format_best_json(const std::vector<WinnerEntry>& entries,
                                           const std::vector<std::vector<StoredResult>>& fronts);

struct ListedRun {
    StoredRun run;
    ProblemInfo problem;
};

[[nodiscard]] std::string format_runs_json(const std::vector<ListedRun>& runs);

/// A header for C99 and C++. Its names begin with `prefix`; an empty one is made from the campaign's name.
/// `plans` is empty, or has each winner's.
[[nodiscard]] std::string format_c_header(const std::vector<Winner>& winners, std::string prefix = {},
                                          const std::vector<Plan>& plans = {},
                                          const Named<RoutineKind>& routines = {});

/// "-Dblock=64 -Dtile=4", quoted for a POSIX shell.
[[nodiscard]] std::string format_defines(const Configuration& config);

/// For each launch of a plan, as JSON: the kernel's name, source and options, and its sizes.
[[nodiscard]] std::string format_build_json(const Plan& plan);

/// What a winner was built with, besides a -D flag for each parameter. Without its plan, only whether there
/// is anything can be told. Nothing if those flags are enough.
[[nodiscard]] std::optional<std::string> missing_from_defines(const Winner& winner,
                                                              const std::optional<Plan>& plan);

/// One HTML page that needs no other file.
[[nodiscard]] std::string format_html(const std::vector<ProblemRecord>& records);

}  // namespace hone::detail
