#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/store/record.hpp"

namespace hone::detail {

/// The value that one parameter has in each result.
struct ParameterColumn {
    std::string name;
    std::vector<Value> values;  ///< those that occur, in ascending order
    std::vector<int> indices;   ///< for each result; -1 where it has no such parameter
};

[[nodiscard]] std::vector<ParameterColumn> parameter_columns(const std::vector<StoredResult>& results);

/// The share, from 0 to 1, of the variance in `scores` that this parameter explains alone, less what as many
/// groups would explain by chance. Scores that are not finite are left out. If all are positive, their
/// logarithms are used, so that a few very slow configurations do not decide it.
[[nodiscard]] double importance_of(const ParameterColumn& column, const std::vector<double>& scores);

/// When each result arrived, in milliseconds of tuning: runs follow one another without the pauses between.
[[nodiscard]] std::vector<double> arrival_times(const std::vector<StoredResult>& results);

/// Each result's outcome, which for a finalist is that of the race. They point into `record`.
[[nodiscard]] std::vector<const Outcome*> raced_outcomes(const ProblemRecord& record);

/// The results that no other beats in every objective, by `raced_outcomes`. None with a single objective.
[[nodiscard]] std::vector<std::size_t> front_of(const ProblemRecord& record);

/// The line of a log that says most: its first error without the file's name, else its first line.
[[nodiscard]] std::string headline_of(std::string_view message);

/// The headline, after the file and line of that error if they are the user's, whichever way the driver
/// writes them.
[[nodiscard]] std::string placed_headline_of(std::string_view message);

/// Failures whose status and headline differ in numbers at most.
struct FailureGroup {
    Status status = Status::ok;
    std::string headline;  ///< of the first
    std::vector<std::size_t> results;
};

/// The largest group first.
[[nodiscard]] std::vector<FailureGroup> group_failures(const std::vector<StoredResult>& results);

}  // namespace hone::detail
