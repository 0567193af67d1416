#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/problem.hpp"
#include "plan/selection_rule.hpp"
#include "plan/timing/statistics.hpp"

namespace hone::detail {

/// The best configuration of one problem.
struct Winner {
    ProblemInfo problem;
    Configuration config;
    double time_ms = 0;
    Interval interval_ms;   ///< the 95% interval of the median time
    bool verified = false;  ///< its outputs agree with a reference, in the final checks too
    Metrics metrics;
    std::vector<Configuration> ties;   ///< those that the closing race could not tell from it
    std::optional<double> default_ms;  ///< the default configuration's time in that race
    std::uint64_t seed =
        0;  ///< binding the campaign with it gives `problem.identity`, unless that has changed
    bool provisional = false;         ///< it leads, but has not met the final checks
    std::vector<std::string> doubts;  ///< see Outcome::doubts
    /// `digest_of` the plan that it ran. Only a routine's winner in a winners file has one.
    std::string plan_digest{};
};

/// A configuration that was wrong, crashed or could not be launched.
struct WrongConfig {
    Configuration config;
    Status status = Status::incorrect;
    std::string message;  ///< a winners file keeps none
};

/// How a problem stands. It has no winner if none of its results is good.
struct WinnerEntry {
    ProblemInfo problem;
    std::optional<Winner> winner;
    std::uint64_t seed = 0;  ///< as in Winner
    /// Nothing if they are not known, as in a winners file of the first release.
    std::optional<std::vector<WrongConfig>> wrong;
    std::shared_ptr<const SelectionRule> rule{};  ///< shared by the entries that it was fitted to
};

[[nodiscard]] std::vector<Winner> winners_of(std::span<const WinnerEntry> entries);

/// What a reader of the winner should be told: that it is provisional, and what its check cannot show.
[[nodiscard]] std::vector<std::string> caveats_of(const Winner& winner);

/// A winners file. Its order does not depend on the order given, and its measurements have six digits.
[[nodiscard]] std::string format_winners(std::vector<WinnerEntry> entries);

/// Whether it claims to be a winners file, sound or not.
[[nodiscard]] bool is_winners_text(std::string_view text);

/// Throws InputError, naming `file` and the place, on anything but a winners file that this version can read.
[[nodiscard]] std::vector<WinnerEntry> parse_winners(std::string_view text, const std::string& file);

/// Those of a winners file or a database. A database gives those of older sources and drivers too, the most
/// recently tuned last.
[[nodiscard]] std::vector<WinnerEntry> read_winner_entries(const std::filesystem::path& path);

/// Equal for one campaign with the same variables on one model of device, whatever the source and driver.
[[nodiscard]] std::string subject_key(const ProblemInfo& info);

/// The order in which problems are shown: by campaign, device, and the values of the variables.
[[nodiscard]] bool is_listed_before(const ProblemInfo& left, const ProblemInfo& right);

/// Numbers by size, then text, then lists.
[[nodiscard]] bool is_value_before(const Value& left, const Value& right);

/// "scale (n=1024) on NVIDIA H200".
[[nodiscard]] std::string title_of(const ProblemInfo& info);

}  // namespace hone::detail
